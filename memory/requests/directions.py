"""Tell whoever answers a request what really came of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from inference.prompts import Item, Prompt
from memory.classifier.labels import list_sentences
from memory.models import Command, Memory
from memory.recent_history import is_prose
from memory.requests.parsing import keep_telling, read_request
from memory.requests.receipts import join_names, name_minds
from memory.requests.subjects import Subject
from prose.quoting import quote_name
from turns.models import Turn

# Of what was forgotten, this many of the newest memories are looked for in the prompt.
CHECKED_MEMORIES = 30

_WILL_REMEMBER = "{player} asks you to remember this, and you will. Say so"
_NOTHING_TO_REMEMBER = "{player} asks you to remember something, but hasn't said what. Ask"
_FORGOTTEN = (
    "{player} asked you to forget something, and you have. Without guessing what it was, say so"
)
_NEVER_TOLD = (
    "{player} asked you to forget something, but you recall being told no such thing. Say so"
)
_UNCLEAR = "{player} asked you to forget something, but you can't tell what. Say so"
# It is the longest, so that any other fits in its place.
_STILL_KNOWN = (
    "{player} asked you to forget something, but you still know of it in other ways. Don't claim "
    "to have forgotten it or never to have heard it, and don't repeat it. Answer"
)
_OTHERS_ASKED = "{player} asked someone else to forget something. Answer"


@dataclass(frozen=True)
class Direction:
    # True whatever the prompt holds.
    item: Item
    # What to say instead, if the prompt has nothing of `subjects`.
    if_unknown: Item | None = None
    subjects: Sequence[Subject] = ()

    def settle(self, prompt: Prompt) -> None:
        """Choose by the finished prompt, which holds `item`."""
        if self.if_unknown is None:
            return
        known = (section for section in prompt.sections if section.name != "instructions")
        texts = [item.text for section in known for item in section.items if item is not self.item]
        if not any(subject.is_named_in(text) for subject in self.subjects for text in texts):
            for section in prompt.body:
                section.items = [self.if_unknown if i is self.item else i for i in section.items]


def direct_character(action: Turn | None, mind_id: int, name: str) -> Direction | None:
    """Return the stage direction for that mind's reply, if the action asked for anything."""
    commands = _read_commands(action)
    if not (action and commands):
        return None

    def write(template: str) -> Item:
        text = template.format(player=quote_name(action.speaker) or "The player")
        return Item(f"({text}, in your own voice.)")

    own = {command.kind: command for command in commands if command.memory.mind_id == mind_id}
    if forgetting := own.get(Command.Kind.FORGET):
        subjects = _list_subjects(action, forgetting, [name, action.speaker])
        if not (forgetting.found or subjects):
            return Direction(write(_UNCLEAR))
        outcome = _FORGOTTEN if forgetting.found else _NEVER_TOLD
        return Direction(write(_STILL_KNOWN), write(outcome), subjects)
    if remembering := own.get(Command.Kind.REMEMBER):
        return Direction(write(_WILL_REMEMBER if remembering.found else _NOTHING_TO_REMEMBER))
    is_forgetting = any(command.kind == Command.Kind.FORGET for command in commands)
    return Direction(write(_OTHERS_ASKED)) if is_forgetting else None


def direct_narrator(action: Turn) -> list[Item]:
    """Stand in for a request to forget, whose own words have left the narrator's mind too."""
    commands = [each for each in _read_commands(action) if each.kind == Command.Kind.FORGET]
    if not commands:
        return []
    player = quote_name(action.speaker) or "The player"
    forgot = [each for each in commands if each.found and not each.memory.mind.is_narrator]
    names = join_names([quote_name(name) for name in name_minds(forgot)])
    outcome = f" It is gone from the memory of {names}." if forgot else ""
    return [
        Item(f"[{player} asks that something be forgotten.{outcome} Don't repeat what it was.]")
    ]


def _read_commands(action: Turn | None) -> list[Command]:
    if not (action and action.pk and action.may_have_commands):
        return []
    commands = Command.objects.filter(memory__turn=action, origin=Command.Origin.POST, holds=True)
    return list(commands.select_related("memory__mind__character__persona").order_by("pk"))


def _list_subjects(action: Turn, command: Command, names: Collection[str]) -> list[Subject]:
    """Return what the request named, and each thing that it had forgotten."""
    request = read_request(action.text, is_prose=is_prose(action.mode, action.speaker))
    wish = request and request.forgetting
    named = [Subject.of_request(each.text, names) for each in wish.subjects] if wish else []
    gone = Memory.objects.filter(provenance__commands=command).exclude(turn=action)
    told = list(wish.told) if wish and command.found and not gone.exists() else []
    for text in gone.order_by("-pk").values_list("text", flat=True)[:CHECKED_MEMORIES]:
        told += keep_telling(list_sentences(text))
    return [*named, *(Subject.of_statement(each.text, names) for each in told)]
