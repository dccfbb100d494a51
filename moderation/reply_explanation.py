"""Show the prompt and memories behind a reply, and test what a message would recall."""

from dataclasses import dataclass

from memory.models import Memory, Mind
from memory.recall.search import Cue, recall
from memory.scope import Scope
from moderation.inspection import Inspection
from turns.models import Player, Source, Turn
from turns.replies.prompt_records import read_prompt

TRIAL_HITS = 20
LATEST_TALK = ("recent", "action")


@dataclass(frozen=True)
class PromptLine:
    # As it was sent, whatever has become of its memory since.
    text: str
    why: str
    memory: Memory | None
    # The reply repeats its distinctive words.
    echoed: bool


@dataclass(frozen=True)
class PromptSection:
    name: str
    title: str
    tokens: int
    lines: list[PromptLine]

    @property
    def lines_echoed_first(self) -> list[PromptLine]:
        """Only recalled sections are reordered."""
        if not self.is_recalled:
            return self.lines
        return sorted(self.lines, key=lambda line: not line.echoed)

    @property
    def is_recalled(self) -> bool:
        """Whether it came out of the mind's past, rather than the latest talk or the world."""
        return self.name == "summary" or (
            self.name not in LATEST_TALK and any(line.memory for line in self.lines)
        )


@dataclass(frozen=True)
class Recalled:
    memory: Memory
    score: float
    why: str
    parts: dict[str, float]


def explain_reply(inspection: Inspection, turn: Turn) -> list[PromptSection]:
    """Return the prompt behind a reply, each line with its memory. Other turns have none."""
    if not inspection.viewer.may_inspect(turn):
        return []
    prompt = read_prompt(turn, with_secrets=inspection.with_secrets)
    sections = prompt["sections"] if prompt else []
    ids = {item["memory"] for section in sections for item in section["items"]} - {None}
    # A fork's records still name the original's memories, which aren't found here.
    memories = inspection.get_memories().in_bulk(ids)
    echoes = Source.objects.filter(derived__turn=turn, echo=True)
    echoed = set(echoes.values_list("cited", flat=True))

    def read_line(text: str, why: str, memory: Memory | None) -> PromptLine:
        return PromptLine(text, why, memory, bool(memory and memory.provenance_id in echoed))

    return [
        PromptSection(
            section["name"],
            section["title"],
            section["tokens"],
            [read_line(i["text"], i["why"], memories.get(i["memory"])) for i in section["items"]],
        )
        for section in sections
    ]


def try_recall(
    inspection: Inspection, mind: Mind, text: str, player: Player | None = None
) -> list[Recalled]:
    """Return what a mind would recall for a text, said in private by `player` or in public."""
    scope = Scope.alone_with(mind, player) if player else Scope.in_public(mind)
    hits = recall(scope, Cue(text), limit=TRIAL_HITS)
    # Even that a secret matches would give some of it away.
    hits = [hit for hit in hits if inspection.with_secrets or not hit.memory.secret]
    memories = inspection.get_memories().in_bulk([hit.memory.id for hit in hits])
    return [
        Recalled(memories[hit.memory.id], hit.score, hit.why, hit.parts)
        for hit in hits
        if hit.memory.id in memories
    ]
