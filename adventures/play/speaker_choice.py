"""Choose who speaks when a line names nobody, by reading what `reasons_to_speak` weighs."""

from collections.abc import Sequence
from random import Random

from memory.recall.search import Cue, recall
from memory.scope import Scope
from personas.executive import group_initiative
from personas.executive.reasons_to_speak import Listener, find_subjects, rate_reasons
from personas.models import Character
from turns import log
from turns.audience import EVERYONE
from turns.models import Conversation, Turn

RECALLED_MEMORIES = 3


def rank_speakers(
    conversation: Conversation, characters: Sequence[Character], text: str
) -> list[Character]:
    """Put the characters in order, the one with most reason first. Memories aren't searched."""
    listeners = {each.pk: _describe_listener(each) for each in characters}
    reasons = rate_reasons(text, listeners, list_speakers(conversation))
    return sorted(characters, key=lambda each: -reasons[each.pk])


def choose_speaker(
    conversation: Conversation, characters: Sequence[Character], text: str, *, depth: int
) -> Character:
    """Return who has most reason to answer a group chat's line at that depth.

    It searches their memories, so call it outside a transaction.
    """
    if not characters[1:]:
        return characters[0]
    speakers = list_speakers(conversation, until=depth)
    listeners = {
        each.pk: _describe_listener(each, _recall_elsewhere(each, conversation, text))
        for each in characters
    }
    reasons = rate_reasons(text, listeners, speakers)
    best = {each.pk: each for each in characters if reasons[each.pk] == max(reasons.values())}
    rng = Random(f"{conversation.adventure_id}/{conversation.audience}/{depth}/who")
    return best[group_initiative.choose_speaker(list(best), speakers, rng)]


def list_speakers(conversation: Conversation, *, until: int | None = None) -> list[int | None]:
    """Return the character who spoke each of the latest open lines, or None, the newest first."""
    path = log.get_path(conversation).filter(audience=conversation.audience).reverse()
    path = path if until is None else path.filter(depth__lte=until)
    latest = path.values_list("mode", "character")[: group_initiative.LOOKED_BACK_LINES]
    return [character if mode == Turn.Mode.REPLY else None for mode, character in latest]


def _describe_listener(character: Character, recalled: Sequence[str] = ()) -> Listener:
    """Private knowledge is left out, because who answers would give it away."""
    persona = character.persona
    return Listener(
        persona.talkativeness,
        find_subjects("\n".join([persona.archetype, persona.goals, *recalled])),
        find_subjects(f"{persona.description}\n{persona.personality}"),
    )


def _recall_elsewhere(character: Character, chat: Conversation, text: str) -> list[str]:
    """Return what a line brings to mind, but not from the chat itself, which all have heard."""
    scope = Scope(character.mind_id, (EVERYONE, chat.audience))
    threads = list(scope.get_threads().select_related("mind"))
    here = {thread.pk: 0 for thread in threads if thread.conversation_id == chat.pk}
    hits = recall(
        scope, Cue(text), limit=RECALLED_MEMORIES, threads=threads, before=here, matches_only=True
    )
    return [hit.memory.text for hit in hits]
