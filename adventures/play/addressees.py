"""Who answers a line that has no `to`: one rule for the story and for group chats."""

from collections.abc import Sequence
from typing import NamedTuple

from adventures.models import Adventure
from adventures.play.scenes import read_scene
from adventures.play.speaker_choice import rank_speakers
from adventures.state.selectors import get_place
from personas.conversations import is_group_chat, list_chat_characters
from personas.models import Character
from personas.muting import list_unmuted
from prose.addressee import choose_addressees
from prose.plural_address import count_listeners
from turns.models import Conversation, Turn
from turns.models.players import NAME_LENGTH

# Each answer is a call to the model.
MOST_ANSWERS = 4


class Addressed(NamedTuple):
    # In the order in which they answer.
    characters: list[Character]
    # False for someone who is only spoken of.
    is_spoken_to: bool

    @property
    def label(self) -> str:
        """Their names, for a turn's `addressee`."""
        names = ", ".join(each.persona.name for each in self.characters)
        return names[:NAME_LENGTH] if self.is_spoken_to else ""


def choose_addressed(
    conversation: Conversation, text: str, present: Sequence[Character], default: str | None
) -> Addressed:
    """Return those spoken to by name, or as "you two", or else the default, or one spoken of.

    A muted character answers only to its name.
    """
    named = find_addressed(text, present)
    if named.is_spoken_to:
        return named
    free = list_unmuted(conversation, present)
    if free and (count := count_listeners(text, len(present))):
        ranked = rank_speakers(conversation, free, text)
        # "What do you two think of Bram?" is for the others.
        ranked.sort(key=lambda each: each in named.characters)
        return Addressed(ranked[: min(count, MOST_ANSWERS)], is_spoken_to=True)
    return find_addressed(text, free, default) if default or conversation.muted else named


def find_addressed(
    text: str, present: Sequence[Character], default: str | None = None
) -> Addressed:
    by_slug = {each.persona.slug: each for each in present}
    names = {slug: each.persona.name for slug, each in by_slug.items()}
    found = choose_addressees(text, names, default)[:MOST_ANSWERS]
    return Addressed([by_slug[each.slug] for each in found], any(e.is_spoken_to for e in found))


def is_to_several(action: Turn) -> bool:
    """Say whether the action's `addressee` is the label of more than its own character."""
    return action.character is not None and action.addressee not in (
        "",
        action.character.persona.name,
    )


def list_further_speakers(
    adventure: Adventure, conversation: Conversation, action: Turn
) -> list[Character]:
    """Return who answers after the action's own character, of those who are still here."""
    if is_group_chat(conversation):
        present = list_chat_characters(conversation.pk)
    elif conversation.kind == Conversation.Kind.STORY and action.mode == Turn.Mode.SAY:
        present = read_scene(adventure, get_place(adventure)).present
    else:
        return []
    named = find_addressed(action.text, present)
    if named.is_spoken_to:
        return named.characters[1:] if named.characters[0] == action.character else []
    # The line names nobody, so only its label tells whom it was taken to mean.
    label = f", {action.addressee}, "
    places = {each: label.find(f", {each}, ") for each in list_unmuted(conversation, present)}
    meant = [each for each, at in places.items() if at >= 0 and each != action.character]
    return sorted(meant, key=places.__getitem__)[: MOST_ANSWERS - 1]
