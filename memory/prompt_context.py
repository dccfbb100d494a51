"""Divide a prompt's tokens among lore, summary, memories and the recent story."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from inference.budget import share_out, take_newest, take_what_fits
from inference.prompts import Item, Section, count_line_tokens, sum_tokens
from memory.ages import Ages
from memory.models import Memory, Mention, Summary, Thread
from memory.prompt_memories import fill_memories
from memory.recall.search import Cue
from memory.recent_history import MemoryRow, get_last_position, read_recent
from memory.scope import Scope
from memory.summaries.pinned import PinnedSummaries, reserve_pinned
from memory.summaries.selection import select_summaries
from prose.messages import gettext_noop
from turns.models import Turn
from turns.prepared import prepared

SHARES = {"lore": 0.24, "summary": 0.22, "memories": 0.16, "recent": 0.38}
# The largest parts of the whole budget for the summary and the memories. They are fixed so that
# the summary stays the same from one prompt to the next.
SUMMARY_PART = 0.17
MEMORIES_PART = 0.14
# In a prompt that is meant to be cached, memories are read anew every time and the summary at
# every step, so both get less.
STEPPED_SUMMARY_PART = 0.1
STEPPED_MEMORIES_PART = 0.08
FEWEST_STEPPED_MEMORY_TOKENS = 220
# Of the room for memories there, what may go to those that are only loosely related.
STEPPED_LOOSE_MEMORIES_PART = 0.1
SUMMARY_STEP_TOKENS = 16
LARGEST_SUMMARY_SHARE = 0.35
# Of the room that is left after the always-on cards, what pinned summaries may take first.
LARGEST_PINNED_SHARE = 0.5
# When a stepped window is full it shrinks to this, and undo may drain it to half of that.
WINDOW_AFTER_STEP = 0.4


@dataclass
class Lore:
    """The cards that fired, best first."""

    always: list[Item] = field(default_factory=list)
    fired: list[Item] = field(default_factory=list)
    # Those that were held back, such as by chance.
    withheld: list[Item] = field(default_factory=list)
    # Of the cards that fit, the highest go last.
    order: dict[Item, int] = field(default_factory=dict)

    def arrange(self, cards: list[Item]) -> list[Item]:
        return sorted(cards, key=lambda card: self.order.get(card, 0))

    def keep_best(self, *, but: str = "") -> "Lore":
        """Keep the best fired card that isn't titled `but`, and hold back the rest."""
        best = [card for card in self.fired if card.label != but][:1]
        why = "left out to shorten the wait for the built-in model"
        rest = [replace(card, why=why) for card in self.fired if card not in best]
        return replace(self, fired=best, withheld=self.withheld + rest)

    def hold_back(self, cards: Sequence[Item], why: str) -> "Lore":
        rest = [card for card in self.fired if card not in cards]
        held = [replace(card, why=f"{why} ({card.why})") for card in cards]
        return replace(self, fired=rest, withheld=self.withheld + held)


@dataclass(frozen=True)
class LoadedHistory:
    """A mind's latest memories of a conversation, and the threads that its prompt may use."""

    scope: Scope
    threads: list[Thread]
    # Those of `threads` that are in this conversation.
    here: list[Thread]
    recent: list[MemoryRow]
    # Whether `recent` goes back to the start of the conversation, or of its current scene.
    is_whole: bool = True
    # By a thread's id, the position at which a fresh scene began, if `recent` reaches it.
    scene_starts: Mapping[int, int] = field(default_factory=dict)

    @classmethod
    def load(
        cls, scope: Scope, conversation_id: int, *, tokens: int, turns: int = 0
    ) -> "LoadedHistory":
        """Read at least enough to fill `tokens`, and at least that many `turns`."""
        threads = _list_threads(scope)
        here = [thread for thread in threads if thread.conversation_id == conversation_id]
        recent = [
            each for thread in here for each in read_recent(thread, tokens=tokens, at_least=turns)
        ]
        starts = {m.thread_id: m.position for m in recent if m.mode == Turn.Mode.SCENE}
        recent = [each for each in recent if each.mode != Turn.Mode.SCENE]
        is_whole = sum(count_line_tokens(each.line) for each in recent) <= tokens
        return cls(scope, threads, here, sorted(recent), is_whole, starts)

    @property
    def summarized(self) -> list[Thread]:
        """The threads whose summaries may be read, with those of this conversation last."""
        readable = [
            t for t in self.threads if t.conversation and t.audience in self.scope.audiences
        ]
        return sorted(readable, key=lambda thread: thread in self.here)


@prepared
def _list_threads(scope: Scope) -> QuerySet[Thread]:
    """Read with each thread what the rest of a prompt would otherwise have to ask for."""
    threads = scope.get_threads().select_related("conversation", "mind").order_by("pk")
    return threads.annotate(  # type: ignore[no-redef]
        length=Coalesce(Subquery(get_last_position(OuterRef("pk"))) + 1, 0),
        may_have_pinned=Exists(Memory.objects.filter(thread=OuterRef("pk"), pinned=True)),
        may_have_pinned_summary=Exists(Summary.objects.filter(thread=OuterRef("pk"), pinned=True)),
        may_have_mentions=Exists(Mention.objects.filter(mind=OuterRef("mind"))),
    )


@dataclass
class Context:
    lore: Section
    summary: Section
    memories: Section
    recent: Section
    # The cards that are in every prompt. A stepped `lore` starts with them.
    always: list[Item] = field(default_factory=list)
    sparing: bool = False

    @property
    def sections(self) -> list[Section]:
        return [self.lore, self.summary, self.memories, self.recent]

    @property
    def tokens(self) -> int:
        return sum(sum_tokens(section.items) for section in self.sections)

    @contextmanager
    def set_apart_kept(self) -> Iterator[Section]:
        """Yield the lore that comes from claims as a section to change, then put it back last."""
        kept = replace(self.lore, items=[each for each in self.lore.items if each.memory_id])
        yield kept
        self.lore.items = [each for each in self.lore.items if not each.memory_id] + kept.items

    @property
    def stable(self) -> list[Section]:
        """The sections that the next prompt is likely to share, the least changing first."""
        always = replace(self.lore, items=self.always, dropped=[])
        return [replace(each, cache=True) for each in (always, self.summary, self.recent)]

    @property
    def changing(self) -> list[Section]:
        fired = replace(self.lore, items=self.lore.items[len(self.always) :])
        # Fresh rumors don't depend on the action, so a model can read them before it comes.
        return [self.memories, fired] if self.sparing else [fired, self.memories]


def fill_context(
    reading: LoadedHistory,
    lines: Sequence[Item],
    lore: Lore,
    cue: Cue,
    *,
    room: int,
    budget: int,
    stepped: bool,
    headroom: int = 0,
    sparing: bool = False,
    ages: Ages | None = None,
) -> Context:
    """Fill `room` and no more. `lines` are those of the reading that may be the recent story.

    A `stepped` window of recent story grows until it is full and then jumps, so that most prompts
    start as the one before did. With `headroom`, it jumps that many tokens before it is full.
    A `sparing` prompt has no memory that is only loosely related.
    """
    context = Context(
        Section("lore", gettext_noop("World lore"), heading="World Lore:"),
        Section("summary", gettext_noop("Story summary"), heading="Story Summary:"),
        Section("memories", gettext_noop("Memories"), heading="Memories:"),
        Section("recent", gettext_noop("Recent story"), heading="Recent Story:"),
        sparing=sparing,
    )
    # Lore is counted twice, because the `cached` layout puts it in two places.
    headings = sum(each.heading_tokens for each in (*context.sections, context.lore))
    room = max(0, room - headings)
    always = lore.arrange(take_what_fits(lore.always, room)[0])
    context.always = always
    shared_room = room - sum_tokens(always)
    pinned = reserve_pinned(reading.summarized, int(shared_room * LARGEST_PINNED_SHARE))
    shared_room -= pinned.tokens
    allotted = _allot(lines, lore.fired, shared_room, budget, stepped)
    is_all_there = len(reading.threads) == len(reading.here)
    # While the whole story fits, no room is kept for a summary or memories.
    room_for_all = allotted["recent"] if reading.is_whole else 0
    is_from_start = reading.is_whole and not reading.scene_starts
    if is_from_start and is_all_there:
        room_for_all = max(room_for_all, shared_room - sum_tokens(lore.fired))
    elif is_from_start and set(reading.summarized) <= set(reading.here):
        room_for_all += allotted["summary"]
    if stepped:
        context.recent.items = _step_window(
            reading, lines, allotted["recent"], room_for_all=room_for_all, headroom=headroom
        )
    else:
        fits = sum_tokens(lines) <= room_for_all
        context.recent.items = list(lines) if fits else take_newest(lines, allotted["recent"])
    cuts = _find_cuts(reading, lines, context.recent.items)
    context.summary.items = _summarize(reading, cuts, allotted["summary"], pinned)
    context.summary.dropped = pinned.dropped
    if any(cuts.values()) or not is_all_there:
        unused = allotted["summary"] + pinned.tokens - sum_tokens(context.summary.items)
        tokens = allotted["memories"] + unused
        tokens = allotted["memories"] if stepped else min(tokens, allotted["memories"] * 2)
        tokens = min(tokens, room - context.tokens - sum_tokens(always))
        fill_memories(
            context.memories,
            reading.scope,
            cue,
            reading.threads,
            before=cuts,
            tokens=tokens,
            loose_part=0 if sparing else STEPPED_LOOSE_MEMORIES_PART if stepped else 1,
            best_first=sparing,
            ages=ages,
        )

    quoted = {item.memory_id for item in context.recent.items} - {None}
    repeats = [card for card in lore.fired if card.memory_id in quoted]
    lore = lore.hold_back(repeats, "already in the recent story")
    # What is still unused goes to the cards, and then to the story.
    fired, _ = take_what_fits(lore.fired, room - context.tokens - sum_tokens(always))
    context.lore.items = always + lore.arrange(fired) if stepped else lore.arrange(always + fired)
    if not stepped:
        _widen_window(context, lines, room)
    _note_dropped(context, lines, lore)
    return context


def _allot(
    lines: Sequence[Item], cards: Sequence[Item], room: int, budget: int, stepped: bool
) -> dict[str, int]:
    needs = {"lore": sum_tokens(cards), "recent": sum_tokens(lines)}
    needs["memories"] = int(budget * MEMORIES_PART)
    if not stepped:
        allotted = share_out(room, SHARES, needs | {"summary": int(budget * SUMMARY_PART)})
        allotted["summary"] -= allotted["summary"] % SUMMARY_STEP_TOKENS
        return allotted
    # Halved, not trimmed, so that the length of an action seldom changes the summary's wording.
    summary = int(budget * STEPPED_SUMMARY_PART)
    while summary > room * LARGEST_SUMMARY_SHARE:
        summary //= 2
    fewer = max(int(budget * STEPPED_MEMORIES_PART), FEWEST_STEPPED_MEMORY_TOKENS)
    needs["memories"] = min(needs["memories"], fewer)
    shares = {name: SHARES[name] for name in needs}
    # The window asks for all the room, because it has to know how far it may grow.
    return share_out(room - summary, shares, needs | {"recent": room}) | {"summary": summary}


def _step_window(
    reading: LoadedHistory, lines: Sequence[Item], tokens: int, *, room_for_all: int, headroom: int
) -> list[Item]:
    if not lines:
        return []
    thread = reading.here[0]
    positions = {m.id: m.position for m in reading.recent if m.thread_id == thread.pk}
    first = next((pk for pk, position in positions.items() if position >= thread.window_start), 0)
    window = [line for line in lines if first and (line.memory_id or 0) >= first]
    has_stepped = thread.window_start and len(window) < len(lines)
    if has_stepped and tokens * WINDOW_AFTER_STEP / 2 <= sum_tokens(window) <= tokens - headroom:
        return window
    if sum_tokens(lines) <= room_for_all - headroom:
        window, start = list(lines), 0
    else:
        kept_tokens = max(int(tokens * WINDOW_AFTER_STEP), lines[-1].tokens)
        window = take_newest(lines, min(tokens, kept_tokens))
        starts = (positions[line.memory_id] for line in window if line.memory_id in positions)
        start = next(starts, thread.window_start)
    if start != thread.window_start:
        Thread.objects.filter(pk=thread.pk).update(window_start=start)
    return window


def _find_cuts(
    reading: LoadedHistory, lines: Sequence[Item], window: Sequence[Item]
) -> dict[int, int]:
    """Return, for each thread of this conversation, the first position quoted in full."""
    is_clipped = bool(window) and window[0] != lines[-len(window)]
    left_out = {line.memory_id for line in lines[: len(lines) - len(window) + is_clipped]}
    cuts = {thread.pk: reading.scene_starts.get(thread.pk, 0) for thread in reading.here}
    if not reading.is_whole:
        cuts |= {memory.thread_id: memory.position for memory in reversed(reading.recent)}
    return cuts | {m.thread_id: m.position + 1 for m in reading.recent if m.id in left_out}


def _summarize(
    reading: LoadedHistory, cuts: Mapping[int, int], tokens: int, pinned: PinnedSummaries
) -> list[Item]:
    ends = {thread.pk: cuts.get(thread.pk, thread.length) for thread in reading.summarized}
    told = [each for each in reading.summarized if ends[each.pk] or pinned.by_thread[each.pk]]
    items: list[Item] = []
    for number, thread in enumerate(told):
        reserved = pinned.by_thread[thread.pk]
        selected = select_summaries(
            thread.pk,
            ends[thread.pk],
            tokens // (len(told) - number),
            recent=[memory for memory in reading.recent if memory.thread_id == thread.pk],
            may_have_pinned=thread.may_have_pinned_summary,
            reserved=reserved,
        )
        tokens -= sum_tokens(selected) - sum_tokens(reserved.values())
        items += selected
    return items


def _widen_window(context: Context, lines: Sequence[Item], room: int) -> None:
    window = take_newest(lines, room - context.tokens + sum_tokens(context.recent.items))
    context.recent.items = window
    shown = {line.memory_id for line in window}
    context.memories.items = [m for m in context.memories.items if m.memory_id not in shown]


def _note_dropped(context: Context, lines: Sequence[Item], lore: Lore) -> None:
    sent = set(context.lore.items)
    context.lore.dropped = [
        replace(card, why=f"no room ({card.why})")
        for card in lore.always + lore.fired
        if card not in sent
    ] + lore.withheld
    if older := lines[: len(lines) - len(context.recent.items)]:
        why = "no room word for word; the summary and the memories stand in for it"
        context.recent.dropped = [
            Item("\n".join(line.text for line in older), gettext_noop("Older story"), why)
        ]
