"""The page that lists what can be downloaded. The downloads themselves come from the API."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from adventures import access
from adventures.models import World
from exchange import exporting
from exchange.writers.base import get_cast
from web.views import get_user


@login_required
def show_world_exports(request: HttpRequest, slug: str) -> HttpResponse:
    world = get_object_or_404(access.get_playable_worlds(get_user(request)), slug=slug)
    return _render_exports(request, world, world, "resources:world-export-detail", slug)


@login_required
def show_adventure_exports(request: HttpRequest, adventure_id: UUID) -> HttpResponse:
    adventure = access.get_readable_adventure(get_user(request), adventure_id)
    route = "resources:adventure-export-detail"
    return _render_exports(request, adventure, adventure.world, route, adventure_id)


def _render_exports(
    request: HttpRequest, home: exporting.Home, world: World | None, route: str, key: object
) -> HttpResponse:
    context = {
        "home": home,
        "world": world,
        "route": route,
        "key": key,
        "with_secrets": access.may_read_secrets(get_user(request), world),
        "cast": get_cast(home).order_by("name"),
        "archive_formats": exporting.ARCHIVE_FORMATS,
        "story_formats": {} if home is world else exporting.STORY_FORMATS,
        "card_formats": exporting.CARD_FORMATS,
        "persona_formats": exporting.PERSONA_FORMATS,
    }
    return render(request, "adventures/export.html", context)
