"""Taking a player's words out of what stays: replies to others, their prompts, and records."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Any

from django.db.models import Q, QuerySet

from adventures.identity.footprint import Footprint
from adventures.identity.traces import Traces, find_rare_terms
from adventures.models import AuditEntry, Card, Report
from memory import bank
from memory.models import Memory, Note, Summary, Thread
from personas.models import Breach, Growth, Thought
from turns import log
from turns.audience import EVERYONE
from turns.batches import in_batches
from turns.models import Attempt, Job, PromptRecord, Turn
from turns.replies.records import pack, unpack
from turns.transactions import atomic_with_retry

ERASED = "(erased)"


class Quotations:
    """Read it before the doomed rows are deleted, for they are how a quotation is known."""

    def __init__(self, footprint: Footprint, doomed: Collection[int]) -> None:
        self._footprint = footprint
        self._adventure = footprint.adventure
        player, authored = footprint.player, self._read_authored_terms()
        # Of what others' prompts could hold: the player's own words, and all that came of them.
        self._said, self._shared = Traces(authored), Traces(authored)
        self._any = Traces(authored)
        self._memory_ids: set[int] = set()
        self._spoken_ids: set[int] = set()
        # Where others could come by it.
        self.thread_ids: set[int] = set()
        self._audiences: set[str] = {EVERYONE} if player.in_story else set()
        self._public_mind_ids: set[int] = set()
        for batch in in_batches(doomed):
            self._read_doomed(batch)
        self._any.learn(footprint.get_turns().values_list("text", flat=True).iterator())
        for traces in (self._shared, self._any):
            traces.learn([player.appearance])
            traces.learn_names(footprint.names)

    def get_exposed_attempts(self) -> QuerySet[Attempt]:
        """Return the attempts whose prompt may hold something of the player's."""
        minds = self._public_mind_ids
        exposed = Q(conversation__audience__in=self._audiences)
        exposed |= Q(action__character__mind__in=minds)
        exposed |= Q(conversation__group_chat__characters__mind__in=minds)
        return Attempt.objects.filter(exposed, conversation__adventure=self._adventure).distinct()

    def strike_replies(self) -> set[int]:
        """Strike quotations from others' replies and prompts. Return the provenances reworded."""
        theirs = self._footprint.get_turns()
        first_id = theirs.order_by("pk").values_list("pk", flat=True).first()
        read_known = cache(lambda conversation_id: self._read_known(conversation_id, first_id))
        replies = Turn.objects.filter(conversation__adventure=self._adventure, mode=Turn.Mode.REPLY)
        if EVERYONE not in self._audiences:
            replies = replies.filter(conversation__audience__in=self._audiences)
        reworded: set[int] = set()
        replies = replies.exclude(pk__in=theirs).select_related("character", "prompt__bundle")
        for turn in _walk(replies):
            if not self._is_exposed(turn):
                continue
            record = getattr(turn, "prompt", None)
            packed = record and self._strike_prompt(unpack(record))
            # With nothing of theirs in its prompt, a reply has a word of theirs only by chance.
            may_quote = packed or (record is None and turn.answers_id)
            if may_quote and self._said.mark(turn.text):
                reworded |= self._strike_reply(turn, read_known(turn.conversation_id))
            if packed:
                PromptRecord.objects.filter(turn=turn).update(packed=packed, bundle=None, line=None)
        return reworded

    def strike_records(self) -> None:
        adventure = self._adventure
        failed = Attempt.objects.filter(conversation__adventure=adventure).exclude(detail="")
        arrivals = Thought.objects.filter(character__adventure=adventure, kind=Thought.Kind.ARRIVAL)
        arrivals.filter(text=f"{self._footprint.player} is here.").delete()
        records: list[tuple[QuerySet[Any], list[str]]] = [
            (AuditEntry.objects.filter(adventure=adventure), ["subject", "reason"]),
            (Report.objects.filter(adventure=adventure), ["reason"]),
            (Breach.objects.filter(character__adventure=adventure), ["evidence", "text"]),
            (Job.objects.filter(adventure=adventure).exclude(error=""), ["error"]),
            (failed, ["detail"]),
        ]
        for rows, fields in records:
            for row in _walk(rows):
                if marked := [name for name in fields if self._any.mark(getattr(row, name))]:
                    rows.filter(pk=row.pk).update(**dict.fromkeys(marked, ERASED))

    def _is_exposed(self, turn: Turn) -> bool:
        mind_id = turn.character and turn.character.mind_id
        return turn.audience in self._audiences or mind_id in self._public_mind_ids

    def _strike_reply(self, turn: Turn, known: set[str]) -> set[int]:
        if (text := self._said.strike(turn.text, sparing=known)) == turn.text:
            return set()
        _reword(turn, text)
        # Whoever heard it may have repeated it in turn.
        self._expose(turn.memories.values_list("thread", flat=True))
        return set(turn.provenances.values_list("pk", flat=True))

    def _strike_prompt(self, prompt: dict[str, Any]) -> bytes | None:
        """Return a stored prompt with its quotations struck, or None if it has none."""
        items = [item for section in prompt["sections"] for item in section["items"]]
        items += prompt["dropped"]
        cited = {item["memory"] for item in items} - self._memory_ids - {None}
        # A fork's prompts name the memories of its original, and so go by their words alone.
        untouched = Memory.objects.filter(mind__adventure=self._adventure, provenance__revision=1)
        others = set(untouched.filter(pk__in=cited).values_list("pk", flat=True))
        if not sum(self._strike_item(item) for item in items if item["memory"] not in others):
            return None
        return pack(prompt)

    def _expose(self, thread_ids: Iterable[int]) -> None:
        for thread in Thread.objects.filter(pk__in=set(thread_ids) - self.thread_ids):
            self.thread_ids.add(thread.pk)
            self._audiences.add(thread.audience)
            if thread.audience == EVERYONE:
                self._public_mind_ids.add(thread.mind_id)

    def _strike_item(self, item: dict[str, Any]) -> bool:
        before = dict(item)
        is_theirs = item["memory"] in self._memory_ids
        if item["memory"] in self._spoken_ids:
            # Words from before an edit are left only here, and in whatever quoted them.
            for traces in (self._said, self._shared, self._any):
                traces.learn([item.get("text", "")])
        for name in ("text", "label", "why"):
            if item.get(name):
                item[name] = ERASED if is_theirs else self._shared.strike(item[name]) or ERASED
        return item != before

    def _read_doomed(self, provenance_ids: list[int]) -> None:
        private = Q(thread__audience=self._footprint.player.audience)
        doomed = Q(provenance__in=provenance_ids)
        memories = Memory.objects.filter(doomed & ~private)
        self._expose(memory.thread_id for memory in memories)
        for memory in memories:
            self._memory_ids.add(memory.pk)
            self._shared.learn([memory.text])
            if memory.mode != Turn.Mode.REPLY and memory.origin != Memory.Origin.GLIMPSED:
                self._spoken_ids.add(memory.pk)
                self._said.learn([memory.text])
        for model in (Note, Summary, Growth):
            self._shared.learn(
                model.objects.filter(doomed & ~private).values_list("text", flat=True)
            )

    def _read_authored_terms(self) -> set[str]:
        """Return the rare words of the world itself, such as its names."""
        adventure = self._adventure
        homes = Q(adventure=adventure) | Q(world__adventures=adventure)
        texts = [
            *(adventure.get_text(name) for name in ("name", "opening", "plot_essentials")),
            *(
                f"{title} {keys}"
                for title, keys in Card.objects.filter(homes).values_list("title", "keys")
            ),
            *(f"{each} {each.persona.archetype} {each.place}" for each in adventure.cast),
        ]
        return _gather_terms(texts) - _gather_terms(self._footprint.names)

    def _read_known(self, conversation_id: int, first_id: int | None) -> set[str]:
        """Return the rare words that others have used there, or that came before the player."""
        turns = Turn.objects.filter(conversation=conversation_id)
        turns = turns.exclude(pk__in=self._footprint.get_turns())
        turns = turns.exclude(mode=Turn.Mode.REPLY, pk__gt=first_id or 0)
        return _gather_terms(turns.values_list("text", flat=True))


def _gather_terms(texts: Iterable[str]) -> set[str]:
    return {term for text in texts for term in find_rare_terms(text)}


def _walk(rows: QuerySet[Any]) -> Iterator[Any]:
    """Yield rows in order, with no cursor left open while they are written to."""
    for batch in in_batches(sorted(rows.values_list("pk", flat=True))):
        yield from list(rows.filter(pk__in=batch).order_by("pk"))


@atomic_with_retry
def _reword(turn: Turn, text: str) -> None:
    bank.reword_turn(log.lock(turn.conversation_id), turn, text)
