"""Store a persona's sprites, and find the address of the one for an emote."""

from collections import defaultdict
from collections.abc import Mapping

from django.core.files import File
from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from personas import portraits
from personas.emotes import choose_sprite
from personas.models import Persona, Portrait, Sprite
from turns.models.log import NEUTRAL

SIZE_PIXELS = (512, 768)
SPRITES_LIMIT = 100
UPLOAD_RULE = portraits.describe_rule("sprite")
TOO_MANY = f"A persona can have {SPRITES_LIMIT} sprites."


def encode_sprite(upload: File) -> bytes:
    return portraits.encode_whole(upload, "sprite", SIZE_PIXELS)


@transaction.atomic
def set_sprites(persona: Persona, images: Mapping[str, bytes]) -> list[str]:
    """Store images that `encode_sprite` made, by emote, and return the emotes that didn't fit.

    A persona with no portrait gets one from its neutral sprite.
    """
    drawn, left_out = set(persona.sprites.values_list("emote", flat=True)), []
    for emote, image in images.items():
        if emote in drawn or len(drawn) < SPRITES_LIMIT:
            persona.sprites.update_or_create(emote=emote, defaults=portraits.describe_image(image))
            drawn.add(emote)
        else:
            left_out.append(emote)
    neutral = choose_sprite(NEUTRAL, images)
    if neutral and not Portrait.objects.filter(persona=persona).exists():
        portraits.set_portrait(persona, portraits.encode_portrait(ContentFile(images[neutral])))
    return left_out


def locate_sprites(personas: QuerySet[Persona]) -> dict[int, dict[str, str]]:
    """Return the path of each sprite, by its persona's id and its emote, in one query."""
    paths: dict[int, dict[str, str]] = defaultdict(dict)
    sprites = Sprite.objects.filter(persona__in=personas).order_by("emote")
    for pk, version, persona_id, emote in sprites.values_list("pk", "version", "persona", "emote"):
        paths[persona_id][emote] = reverse("sprite", args=[pk, version])
    return paths
