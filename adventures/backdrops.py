"""Store a world's backdrops, and find the address of the one for a place."""

from collections.abc import Mapping

from django.core.files import File
from django.db import transaction
from django.urls import reverse

from adventures.models import Backdrop, World
from personas import portraits
from personas.cast import is_same_place

SIZE_PIXELS = (1_600, 1_600)
BACKDROPS_LIMIT = 100
UPLOAD_RULE = portraits.describe_rule("backdrop")
TOO_MANY = f"A world can have {BACKDROPS_LIMIT} backdrops."
# The place of the backdrop for all places that have none.
ELSEWHERE = ""


def encode_backdrop(upload: File) -> bytes:
    return portraits.encode_whole(upload, "backdrop", SIZE_PIXELS)


@transaction.atomic
def set_backdrops(world: World, images: Mapping[str, bytes]) -> list[str]:
    """Store images that `encode_backdrop` made, by place, and return the places that didn't fit."""
    drawn, left_out = list(world.backdrops.values_list("place", flat=True)), []
    for place, image in images.items():
        known = _find_place(place, drawn)
        if known is None and len(drawn) >= BACKDROPS_LIMIT:
            left_out.append(place)
            continue
        fields = portraits.describe_image(image)
        if world.backdrops.update_or_create(place=known or place, defaults=fields)[1]:
            drawn.append(place)
    return left_out


def locate_backdrops(world_id: int | None) -> dict[str, str]:
    """Return the path of each of a world's backdrops, by its place."""
    backdrops = Backdrop.objects.filter(world__in=[world_id]).order_by("place")
    return {
        place: reverse("backdrop", args=[pk, version])
        for pk, version, place in backdrops.values_list("pk", "version", "place")
    }


def choose_backdrop(place: str, paths: Mapping[str, str]) -> str | None:
    return paths.get(_find_place(place, list(paths)) or ELSEWHERE)


def _find_place(place: str, drawn: list[str]) -> str | None:
    return next((each for each in drawn if is_same_place(each, place)), None)
