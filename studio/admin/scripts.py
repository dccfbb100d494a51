"""The pages of a world's script: its editor and its history."""

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from adventures.authoring import script_history
from adventures.models import Script
from adventures.models.scripts import PARTS
from studio.admin.authoring_base import VERSIONS_PER_PAGE, AuthoringAdmin
from studio.admin.base import get_user


def show_script(worlds: AuthoringAdmin, request: HttpRequest, object_id: str) -> HttpResponse:
    return worlds.render_page(
        request,
        "script",
        title="Script",
        original=worlds.get_subject(request, object_id),
        script_fields=[Script._meta.get_field(part) for part in PARTS],
        scripts_allowed=settings.SCRIPTS_ALLOWED,
    )


def show_script_history(
    worlds: AuthoringAdmin, request: HttpRequest, object_id: str
) -> HttpResponse:
    world = worlds.get_subject(request, object_id)
    if request.method == "POST":
        if not (version := request.POST.get("version", "")).isdecimal():
            raise Http404
        script_history.revert(world, int(version), by=get_user(request))
        messages.success(request, "That version is back. The one it replaced is kept below.")
        return redirect(request.path)
    pages = Paginator(script_history.get_records(world), VERSIONS_PER_PAGE)
    page = pages.get_page(request.GET.get("page"))
    versions = script_history.describe_versions(world, list(page))
    return worlds.render_page(
        request, "script_history", title="History", original=world, page=page, versions=versions
    )
