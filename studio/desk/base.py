"""What the desk's pages have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, cast
from uuid import UUID

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.utils.http import url_has_allowed_host_and_scheme

from accounts.models import User
from moderation.inspection import Inspection

PAGE_ROWS = 50
PAGE_DIGITS = 6

View = Callable[..., HttpResponse]


@dataclass(frozen=True)
class Page:
    """A page of rows with no total, because counting them costs more than showing them."""

    rows: Sequence[Any]
    number: int
    has_more: bool


def read_page(request: HttpRequest, rows: QuerySet[Any], size: int = PAGE_ROWS) -> Page:
    asked = request.GET.get("page", "")
    number = max(1, int(asked)) if asked.isdecimal() and len(asked) <= PAGE_DIGITS else 1
    start = (number - 1) * size
    # Sorting the ids alone is far quicker than sorting whole rows.
    found = list(rows.filter(pk__in=rows.values("pk")[start : start + size + 1]))
    return Page(found[:size], number, len(found) > size)


def get_user(request: HttpRequest) -> User:
    return cast(User, request.user)


def with_inspection(view: View) -> View:
    """Hand the view an inspection of the adventure in its URL, and the mind if there is one."""

    @wraps(view)
    def open_inspection(request: HttpRequest, adventure_id: UUID, **ids: Any) -> HttpResponse:
        inspection = Inspection.open(get_user(request), adventure_id)
        if "mind_id" in ids:
            ids["mind"] = get_object_or_404(inspection.get_minds(), pk=ids.pop("mind_id"))
        response = view(request, inspection, **ids)
        if isinstance(response, TemplateResponse) and response.context_data:
            response.context_data |= {
                "inspection": inspection,
                "adventure": inspection.adventure,
                "minds": inspection.get_minds(),
                "mind": ids.get("mind"),
            }
        return response

    return open_inspection


def show(request: HttpRequest, name: str, title: str, **context: Any) -> TemplateResponse:
    context |= admin.site.each_context(request) | {"title": title, "tab": name}
    return TemplateResponse(request, f"desk/{name}.html", context)


def get_return_url(request: HttpRequest, otherwise: str) -> str:
    """Return the `back` parameter if it is a safe URL on this site, or else `otherwise`."""
    back = request.GET.get("back", "")
    is_here = back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)
    return back if is_here and back.isprintable() else otherwise
