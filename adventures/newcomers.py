"""Turn someone whom the narrator invented into a character of the adventure."""

from collections.abc import Collection
from itertools import count

import regex
from django.db import transaction

from adventures.models import Adventure
from adventures.play.scenes import read_scene
from adventures.state.selectors import get_place
from personas import cast
from personas.models import Character, Persona
from personas.models.personas import NARRATOR_SLUG
from prose.matching import mentions
from prose.names import fold_name
from prose.sentences import split_sentences
from turns import events, log
from turns.audience import EVERYONE
from turns.errors import Conflict, Invalid
from turns.models import Turn
from turns.player_text import require_text

MOST_NEWCOMERS = 50
# A profile is never cut from a prompt, so all three must leave room in the smallest context.
NAME_LIMIT = 60
ARCHETYPE_LIMIT = 100
DESCRIPTION_LIMIT = 600
SEARCHED_TURNS = 500
DEFAULT_ARCHETYPE = "a passer-by"
_NARRATING_MODES = (Turn.Mode.OPENING, Turn.Mode.REPLY, Turn.Mode.STORY)


def suggest_description(adventure: Adventure, name: str) -> str:
    """Return the first sentences of recent public narration that name someone."""
    narration = log.get_path(adventure.story).filter(
        audience=EVERYONE, mode__in=_NARRATING_MODES, character=None
    )
    newest = list(narration.order_by("-depth").values_list("text", flat=True)[:SEARCHED_TURNS])
    sentences = (
        sentence.strip()
        for text in reversed(newest)
        if mentions(text, name)
        for sentence in split_sentences(text)
        if mentions(sentence, name)
    )
    description = ""
    for sentence in dict.fromkeys(sentences):
        if len(longer := f"{description} {sentence}".strip()) <= DESCRIPTION_LIMIT:
            description = longer
    return description


@transaction.atomic
def add_newcomer(
    adventure: Adventure, name: str, archetype: str = "", description: str = ""
) -> Character:
    """Add an unlocked character to this adventure alone, where the scene is."""
    name = require_text("name", " ".join(name.split()))
    log.lock(adventure.story.pk)
    personas = list(cast.get_personas(adventure.pk))
    if fold_name(name) in {NARRATOR_SLUG, *(fold_name(persona.name) for persona in personas)}:
        raise Invalid("name", f"{name} is already in this adventure.")
    if sum(persona.world_id is None for persona in personas) >= MOST_NEWCOMERS:
        raise Conflict(f"An adventure can have {MOST_NEWCOMERS} characters of its own.")
    persona = Persona.objects.create(
        adventure=adventure,
        slug=_choose_slug(name, _list_taken_slugs(adventure)),
        name=name,
        archetype=archetype or DEFAULT_ARCHETYPE,
        description=description,
        place=read_scene(adventure, get_place(adventure)).place,
    )
    events.announce_cast_change(adventure.pk)
    return cast.ensure_characters(adventure.pk, [persona])[0]


def rename_clashing_slugs(persona: Persona) -> None:
    """Give a new slug to each adventure's own persona whose slug this world persona has."""
    namesakes = Persona.objects.filter(adventure__world=persona.world_id, slug=persona.slug)
    for adventure in Adventure.objects.filter(personas__in=namesakes):
        slug = _choose_slug(persona.slug[:NAME_LIMIT], _list_taken_slugs(adventure))
        adventure.personas.filter(slug=persona.slug).update(slug=slug)
        events.announce_cast_change(adventure.pk)


def _list_taken_slugs(adventure: Adventure) -> set[str]:
    """A slug that a world's card is limited to is taken too, for it would open that card."""
    readers = adventure.world.cards.values_list("known_to", flat=True) if adventure.world else ()
    slugs = cast.get_personas(adventure.pk).values_list("slug", flat=True)
    return {NARRATOR_SLUG, *slugs}.union(*readers)


def _choose_slug(name: str, taken: Collection[str]) -> str:
    # Combining marks are left out, because routes match slugs by Python's \w.
    words = (filter(str.isalnum, word) for word in regex.split(r"[\s-]+", name.lower()))
    stem = "-".join(filter(None, map("".join, words))) or "someone"
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(slug for slug in slugs if slug not in taken)
