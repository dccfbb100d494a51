"""A moderator's pages for a world: edit its watch list, and read the rest."""

from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import truncatechars
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.views.decorators.http import require_safe

from adventures import access
from adventures.authoring.version_history import format_value
from adventures.models import WatchList, World
from moderation import watch_lists
from personas.models import Persona
from personas.models.personas import split_lines
from prose.cleaning import clean_text
from studio.admin.base import StaffAdmin, get_user
from studio.admin.edit_conflicts import MergingForm
from studio.admin.reports import EXCERPT_CHARACTERS

CARDS_PER_PAGE = 50
WORLD_TEXTS = ("description", "opening", *World.OVERRIDABLE, "places")


@admin.register(WatchList)
class WatchListAdmin(StaffAdmin):
    form = MergingForm
    change_form_before_template = "admin/moderation/_seen.html"
    fields = ("watch_list",)
    list_display = ("name", "entries", "reading")
    search_fields = ("name",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[World]:
        return WatchList.objects.filter(pk__in=access.get_readable_worlds(get_user(request)))

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_safe(self.show_world))
        reading = path("<int:object_id>/read/", view, name="adventures_watchlist_read")
        return [reading, *super().get_urls()]

    def entries(self, world: WatchList) -> str:
        return truncatechars(", ".join(split_lines(world.watch_list)), EXCERPT_CHARACTERS)

    @admin.display(description="Texts, cast and cards")
    def reading(self, world: WatchList) -> str:
        address = reverse("admin:adventures_watchlist_read", args=[world.pk])
        return format_html('<a class="text-primary-600" href="{}">Read the world</a>', address)

    def save_model(self, request: HttpRequest, obj: WatchList, form: Any, change: bool) -> None:
        watch_lists.set_watch_list(get_user(request), obj, obj.watch_list)

    def show_world(self, request: HttpRequest, object_id: int) -> HttpResponse:
        world = get_object_or_404(self.get_queryset(request), pk=object_id)
        words = clean_text(request.GET.get("q", ""))
        cards = world.cards.filter(Q(title__icontains=words) | Q(text__icontains=words))
        pages = Paginator(cards.order_by("title", "pk"), CARDS_PER_PAGE)
        context = self.admin_site.each_context(request) | {
            "title": world.name,
            "opts": self.opts,
            "original": world,
            "texts": _label_texts(world, WORLD_TEXTS),
            "cast": [
                (each, _label_texts(each, Persona.HELD_BY_LOCK)) for each in world.personas.all()
            ],
            "cards": pages.get_page(request.GET.get("page")),
            "words": words,
        }
        return TemplateResponse(request, "admin/moderation/world.html", context)


def _label_texts(row: Model, names: tuple[str, ...]) -> list[tuple[str, str]]:
    values = ((name.replace("_", " "), getattr(row, name)) for name in names)
    return [
        (label, format_value(value))
        for label, value in values
        if value and isinstance(value, str | list)
    ]
