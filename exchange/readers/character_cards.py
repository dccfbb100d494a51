"""Character cards: V1, V2, V3 and Pygmalion."""

from exchange.bundles import CastMember
from exchange.extension import EXTENSION, UPDATED_TRAITS, read_persona_extension, remove_extension
from exchange.field_limits import quote
from exchange.readers import lorebooks
from exchange.readers.fields import Fields
from exchange.readers.placement import read_note
from personas.models import Persona

ARCHETYPE = "a character"
# Each text of a persona, and its names in the files of one program or another.
TEXTS = {
    "description": ("description", "char_persona"),
    "personality": ("personality",),
    "scenario": ("scenario", "world_scenario"),
    "greeting": ("first_mes", "char_greeting", "first_message", "greeting"),
    "example_lines": ("mes_example", "example_dialogue", "example_messages", "example_dialogs"),
    "system_prompt": ("system_prompt",),
    "post_history_instructions": ("post_history_instructions",),
}
# These say who made a card and how to file it. They set nothing.
_CREDITS = ("creator", "tags", "source", "creator_notes_multilingual", "metadata")


def read_character(document: Fields) -> None:
    """Read a card into a world that opens as a chat with its character."""
    bundle = document.bundle
    # V2 and V3 files often repeat the V1 fields beside `data`, which wins.
    data = document.get_child("data").original
    beside = document.copy_without("data", "spec", "spec_version", *data)
    card = Fields({**beside, **data}, bundle)
    persona = Persona(
        name=card.get_line("name", "char_name", "nickname"),
        nickname=card.get_line("nickname"),
        archetype=ARCHETYPE,
        alternate_greetings=card.get_texts("alternate_greetings"),
        extras=remove_extension(card.copy_without("character_book")),
        **{trait: card.get_text(*names) for trait, names in TEXTS.items()},
    )
    if not persona.name:
        persona.name = bundle.file_title or "Unnamed"
        bundle.warnings.append("The character has no name, and is named after the file.")
    # text-generation-webui's one text. Beside a description it is some other program's field.
    if not persona.description:
        persona.description = card.get_text("context")
        persona.extras.pop("context", None)
    extensions = card.get_child("extensions")
    read_note(persona, extensions)
    if (own := extensions.get_child(EXTENSION)).original:
        read_persona_extension(persona, own)
        bundle.more_traits = tuple(name for name in UPDATED_TRAITS if name in own.original)
    elif not persona.greeting.strip() and persona.alternate_greetings:
        persona.greeting = persona.alternate_greetings.pop(0)
    bundle.cast, bundle.opens_as_chat = [CastMember(persona)], True
    bundle.world |= {
        "name": persona.name,
        "description": card.get_text("creator_notes", "creatorcomment"),
    }
    _read_book(card, extensions, persona)
    card.get("assets", *_CREDITS)
    # SillyTavern's older cards have it beside the name.
    usual = card.get_fraction("talkativeness", default=persona.talkativeness)
    persona.talkativeness = extensions.get_fraction("talkativeness", default=usual)
    if persona.regex_scripts:
        extensions.get("regex_scripts")
    extensions.note_unread()
    card.note_unread()


def _read_book(card: Fields, extensions: Fields, persona: Persona) -> None:
    book, linked = card.get_child("character_book"), extensions.get("world")
    if book.original:
        lorebooks.add_entries(book, recursive=False, owner=persona.nickname or persona.name)
        persona.extras["character_book"] = book.copy_without("entries")
        book.get("name", "description")
        book.note_unread()
    elif linked:
        card.bundle.warnings.append(
            f"The card names the lorebook {quote(linked)} but doesn't hold it. "
            "Import that file into the same world."
        )
