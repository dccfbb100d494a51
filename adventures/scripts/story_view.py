"""What a script may know of an adventure: only what is public in its story."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from adventures.models import Adventure
from adventures.play.scenes import read_scene
from adventures.scripts.story_text import write_action
from adventures.state.selectors import get_readers_view
from memory.models import Memory
from personas.beliefs.selectors import keep_believing, list_beliefs_in
from personas.beliefs.weighing import Stance
from personas.models import Character
from turns.audience import EVERYONE
from turns.models import Player, Provenance, Turn
from turns.prepared import prepared_rows

HISTORY_TURNS = 100
BELIEVERS = 20
# For each character, the beliefs in this many of its latest memories that hold one.
BELIEF_MEMORIES = 40

_TYPES: dict[str, str] = {
    Turn.Mode.OPENING: "start",
    Turn.Mode.DO: "do",
    Turn.Mode.SAY: "say",
    Turn.Mode.STORY: "story",
    Turn.Mode.REPLY: "continue",
}


@dataclass(frozen=True)
class StoryView:
    # Up to the action, and without it.
    history: list[dict[str, str]]
    # Empty for a player who is alone, and so is "You".
    names: list[str]
    hearsay: dict[str, Any]


class _Line(NamedTuple):
    mode: str
    speaker: str
    text: str
    character_id: int | None


def load_view(
    adventure: Adventure, action: Turn, player: Player, readers: Sequence[Player], source: str
) -> StoryView:
    """Read the story for a script. What its `source` never names isn't read."""
    names = [str(each) for each in readers] if readers[1:] else []
    hearsay = read_hearsay(adventure, player, source)
    return StoryView(_read_history(action, is_shared=bool(names)), names, hearsay)


def read_hearsay(adventure: Adventure, player: Player, source: str) -> dict[str, Any]:
    """Return the `hearsay` global."""
    if "hearsay" not in source:
        return {}
    state = get_readers_view(adventure, player, alone=False)
    scene = read_scene(adventure, state.shared.location)
    sheet = state.sheet.model_dump(by_alias=True) | {"name": state.sheet.name or str(player)}
    cast = sorted(adventure.cast, key=lambda each: each not in scene.present)[:BELIEVERS]
    return state.shared.model_dump() | {
        "sheet": sheet,
        "here": [str(each) for each in scene.present],
        "beliefs": _read_beliefs(cast) if "beliefs" in source else {},
    }


def _read_beliefs(cast: Sequence[Character]) -> dict[str, list[str]]:
    public = keep_believing(Memory.objects.filter(thread__audience=EVERYONE, secret=False))
    newest = public.order_by("-pk").values_list("pk", flat=True)
    memory_ids = [pk for each in cast for pk in newest.filter(mind=each.mind_id)[:BELIEF_MEMORIES]]
    beliefs = list_beliefs_in(memory_ids, [EVERYONE])
    held = [each for each in beliefs if each.stance == Stance.BELIEVED and not each.secret]
    return {str(who): [each.text for each in held if each.mind_id == who.mind_id] for who in cast}


def _get_lines(conversation_id: int, depth: int) -> QuerySet[Turn]:
    # Such as a turn that is held for a moderator.
    withdrawn = Provenance.objects.filter(turn=OuterRef("pk"), withdrawn=True)
    return (
        Turn.objects.filter(~Exists(withdrawn), conversation=conversation_id, active=True)
        .filter(audience=EVERYONE, mode__in=_TYPES)
        .exclude(text="")
        # Later actions wait for their own turn.
        .exclude(depth__gte=depth, mode__in=Turn.ACTION_MODES)
        .order_by("-depth")[:HISTORY_TURNS]
    )


_read_lines = prepared_rows(_Line, _get_lines)


def _read_history(action: Turn, *, is_shared: bool) -> list[dict[str, str]]:
    history = []
    for mode, speaker, text, character_id in _read_lines(action.conversation_id, action.depth):
        if mode == Turn.Mode.REPLY and character_id:
            text = f"{speaker}: {text}"
        history.append(describe_turn(mode, text, speaker if is_shared else None))
    return history[::-1]


def describe_turn(mode: str, text: str, name: str | None) -> dict[str, str]:
    """Return an entry of `history`."""
    return {"text": write_action(mode, text, name), "type": _TYPES[mode]}
