"""The page that lists what can be downloaded. The downloads themselves come from the API."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from adventures import access
from adventures.exchange import downloads, exporting
from adventures.models import World
from adventures.pages.views import get_user


@login_required
def offer_world(request: HttpRequest, slug: str) -> HttpResponse:
    world = get_object_or_404(access.get_playable_worlds(get_user(request)), slug=slug)
    return _offer(request, world, world, "resources:world-export-detail", slug)


@login_required
def offer_adventure(request: HttpRequest, adventure_id: UUID) -> HttpResponse:
    adventure = access.get_readable_adventure(get_user(request), adventure_id)
    route = "resources:adventure-export-detail"
    return _offer(request, adventure, adventure.world, route, adventure_id)


def _offer(
    request: HttpRequest, home: downloads.Home, world: World | None, route: str, key: object
) -> HttpResponse:
    context = {
        "home": home,
        "route": route,
        "key": key,
        "with_secrets": access.may_read_secrets(get_user(request), world),
        "cast": downloads.get_cast(home).order_by("name"),
        "archive_formats": downloads.ARCHIVE_FORMATS,
        "story_formats": {} if home is world else exporting.STORY_FORMATS,
        "card_formats": exporting.CARD_FORMATS,
        "persona_formats": exporting.PERSONA_FORMATS,
    }
    return render(request, "adventures/export.html", context)
