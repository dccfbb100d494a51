"""A persona as a character card, with the lore that it knows as its book."""

import base64
import json
from io import BytesIO
from typing import Any

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from accounts.models import User
from adventures.models import Adventure, World
from exchange.archives.redaction import OPEN_FIELDS
from exchange.extension import EXTENSION, PERSONA_FIELDS
from exchange.readers.character_cards import ARCHETYPE, TEXTS
from exchange.readers.fields import normalize_name
from exchange.readers.placement import DEPTH_PROMPT
from exchange.readers.portraits import MAIN
from exchange.writers.base import Export, export_json, keep_unknown, list_cards, name_file, sees_all
from exchange.writers.lorebooks import write_book_entry
from personas.models import Persona
from personas.models.personas import USUAL_TALKATIVENESS
from personas.portraits import CONTENT_TYPE, SIDE_PIXELS

BLANK_COLOR = "#6b5b4a"
# The PNG chunk for each version. Programs that know only V2 find their own beside V3's.
_CHUNKS = {2: "chara", 3: "ccv3"}
# Every name under which some version holds what a persona has a field for.
_PERSONA_FIELDS = frozenset(
    (
        *("name", "charname", "nickname", "alternategreetings", "characterbook"),
        *(normalize_name(name) for names in TEXTS.values() for name in names),
    )
)
_DATA_URI = f"data:{CONTENT_TYPE};base64,"
# What a card with no list of assets is taken to have.
_OWN_ICON = {"type": "icon", "name": MAIN, "ext": "png", "uri": "ccdefault:"}
_BOOK_FIELDS = frozenset(("entries", "recursivescanning"))


def write_json(persona: Persona, maker: User | None, *, version: int) -> Export:
    card = _wrap(_write_data(persona, maker), version, persona)
    return export_json(persona, card, ending=f".v{version}.json")


def write_png(persona: Persona, maker: User | None, *, version: int) -> Export:
    data, chunks = _write_data(persona, maker), PngInfo()
    for each in range(min(_CHUNKS), version + 1):
        encoded = base64.b64encode(
            json.dumps(_wrap(data, each, persona), ensure_ascii=False).encode()
        )
        chunks.add_text(_CHUNKS[each], encoded.decode())
    file = BytesIO()
    _load_picture(persona).save(file, "PNG", pnginfo=chunks)
    return Export(name_file(persona, f".v{version}.png"), "image/png", file.getvalue())


def _load_picture(persona: Persona) -> Image.Image:
    if hasattr(persona, "portrait"):
        return Image.open(BytesIO(persona.portrait.image))
    return Image.new("RGB", (SIDE_PIXELS, SIDE_PIXELS), BLANK_COLOR)


def _wrap(data: dict[str, Any], version: int, persona: Persona) -> dict[str, Any]:
    required: dict[str, Any] = {"group_only_greetings": []} if version >= max(_CHUNKS) else {}
    if required and (pictures := _write_pictures(persona)):
        kept = data.get("assets")
        data = data | {
            "assets": [*(kept if kept and isinstance(kept, list) else [_OWN_ICON]), *pictures]
        }
    return {
        "spec": f"chara_card_v{version}",
        "spec_version": f"{version}.0",
        "data": required | data,
    }


def _write_pictures(persona: Persona) -> list[dict[str, str]]:
    """Return as V3 assets the sprites, and the backdrops of a world that opens with the persona."""
    pictures = [("emotion", each.emote, each.image) for each in persona.sprites.order_by("emote")]
    if persona.world and persona.world.chat_with_id == persona.pk:
        backdrops = persona.world.backdrops.order_by("place")
        pictures += [("background", each.place or MAIN, each.image) for each in backdrops]
    return [
        {
            "type": kind,
            "name": name,
            "ext": "webp",
            "uri": _DATA_URI + base64.b64encode(image).decode(),
        }
        for kind, name, image in pictures
    ]


def _write_data(persona: Persona, maker: User | None) -> dict[str, Any]:
    world = persona.adventure.world if persona.adventure else persona.world
    with_secrets = sees_all(maker, world)
    extras = keep_unknown(persona.extras if with_secrets else {}, frozenset())
    data: dict[str, Any] = {
        "name": persona.name,
        "description": persona.description,
        "personality": persona.personality or _describe_manner(persona),
        "scenario": persona.scenario,
        "first_mes": persona.greeting,
        "mes_example": persona.example_lines,
        "system_prompt": persona.system_prompt,
        "post_history_instructions": persona.post_history_instructions,
        "alternate_greetings": persona.alternate_greetings,
        **dict.fromkeys(("creator_notes", "creator", "character_version"), ""),
        "tags": [],
        "extensions": {},
    }
    # What the specification requires must have its type, however the imported file had it.
    for name, value in keep_unknown(extras, _PERSONA_FIELDS).items():
        data[name] = _conform(value, like=data[name]) if name in data else value
    own = _write_extension(persona, with_secrets=with_secrets)
    data["extensions"] = data["extensions"] | {EXTENSION: own}
    if persona.talkativeness != USUAL_TALKATIVENESS or "talkativeness" in data["extensions"]:
        data["extensions"]["talkativeness"] = str(persona.talkativeness)
    if persona.note or DEPTH_PROMPT in data["extensions"]:
        note = {"prompt": persona.note, "depth": persona.note_depth, "role": persona.note_role}
        data["extensions"][DEPTH_PROMPT] = note
    if persona.world and persona.world.chat_with_id == persona.pk:
        data["creator_notes"] = persona.world.description
    if persona.nickname:
        data["nickname"] = persona.nickname
    if book := _write_book(persona, maker, extras.get("character_book")):
        data["character_book"] = book
    return data


def _write_extension(persona: Persona, *, with_secrets: bool) -> dict[str, Any]:
    names = (name for name in PERSONA_FIELDS if with_secrets or name in OPEN_FIELDS[Persona])
    stand_in = "" if persona.personality else _describe_manner(persona)
    return {name: getattr(persona, name) for name in names} | {"stand_in_personality": stand_in}


def _conform(value: Any, *, like: Any) -> Any:
    if isinstance(like, list) and isinstance(value, str):
        return [tag.strip() for tag in value.split(",") if tag.strip()]
    if isinstance(like, str) and isinstance(value, int | float):
        return str(value)
    return value if isinstance(value, type(like)) else like


def _describe_manner(persona: Persona) -> str:
    """Make a personality of archetype, tone and attachment style, for which cards lack fields."""
    traits = (persona.archetype, persona.tone, persona.attachment_style)
    return "; ".join(trait for trait in traits if trait not in ("", ARCHETYPE))


def _write_book(persona: Persona, maker: User | None, imported: Any) -> dict[str, Any]:
    home: World | Adventure | None = persona.world or persona.adventure
    readable = list_cards(home, maker) if home else []
    cards = [card for card in readable if not card.known_to or persona.slug in card.known_to]
    if not cards and not imported:
        return {}
    return {
        "name": persona.name,
        "extensions": {},
        **keep_unknown(imported, _BOOK_FIELDS),
        "recursive_scanning": any(card.fires_others for card in cards),
        "entries": [write_book_entry(card, number) for number, card in enumerate(cards)],
    }
