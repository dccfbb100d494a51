"""Taking a player's words out of what stays: replies to others, their prompts, and records."""

import json
import zlib
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Any

from django.db.models import Q, QuerySet

from adventures.identity.footprint import Footprint
from adventures.identity.traces import Traces, find_rare_terms
from adventures.models import AuditEntry, Card, Report
from memory import bank
from memory.models import Memory, Note, Summary
from personas.models import Breach, Growth, Thought
from turns import log
from turns.batches import in_batches
from turns.models import Attempt, Job, PromptRecord, Turn
from turns.replies.records import COMPRESSION_LEVEL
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
        self.thread_ids: set[int] = set()
        for batch in in_batches(doomed):
            self._read_doomed(batch)
        self._any.learn(footprint.get_turns().values_list("text", flat=True).iterator())
        for traces in (self._shared, self._any):
            traces.learn([player.appearance])
            traces.learn_names(footprint.names)

    def get_exposed_turns(self) -> QuerySet[Turn]:
        """Return the others' turns whose character or narrator may have drawn on the player."""
        threads = self._adventure.minds.filter(threads__in=self.thread_ids)
        reached = Q(character__mind__in=threads) | Q(conversation__threads__in=self.thread_ids)
        if self._footprint.player.in_story:
            reached |= Q(conversation=self._adventure.story)
        turns = Turn.objects.filter(reached, conversation__adventure=self._adventure)
        return turns.exclude(pk__in=self._footprint.get_turns()).distinct()

    def strike_replies(self) -> set[int]:
        """Cut quoting sentences out of replies, and return the provenances of their memories."""
        first = self._footprint.get_turns().order_by("pk").values_list("pk", flat=True).first()
        struck: set[int] = set()
        read_known = cache(lambda conversation_id: self._read_known_terms(conversation_id, first))
        for turn in _walk(self._get_exposed_replies(first)):
            if self._said.mark(turn.text):
                text = self._said.strike(turn.text, sparing=read_known(turn.conversation_id))
                if text != turn.text:
                    _reword(turn, text)
                    struck.update(turn.provenances.values_list("pk", flat=True))
        return struck

    def strike_prompts(self) -> None:
        replies = self._get_exposed_replies(None)
        for record in _walk(PromptRecord.objects.filter(turn__in=replies)):
            prompt = json.loads(zlib.decompress(record.packed))
            sent = [item for section in prompt["sections"] for item in section["items"]]
            if sum(map(self._strike_item, sent + prompt["dropped"])):
                packed = zlib.compress(json.dumps(prompt).encode(), COMPRESSION_LEVEL)
                PromptRecord.objects.filter(pk=record.pk).update(packed=packed)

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

    def _get_exposed_replies(self, after_id: int | None) -> QuerySet[Turn]:
        return self.get_exposed_turns().filter(mode=Turn.Mode.REPLY, pk__gt=after_id or 0)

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
        for memory in Memory.objects.filter(doomed & ~private):
            self._memory_ids.add(memory.pk)
            self.thread_ids.add(memory.thread_id)
            self._shared.learn([memory.text])
            if memory.mode != Turn.Mode.REPLY and memory.origin != Memory.Origin.GLIMPSED:
                self._spoken_ids.add(memory.pk)
                self._said.learn([memory.text])
        for model in (Note, Summary, Growth):
            for thread_id, text in model.objects.filter(doomed & ~private).values_list(
                "thread", "text"
            ):
                self.thread_ids.add(thread_id)
                self._shared.learn([text])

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

    def _read_known_terms(self, conversation_id: int, first_id: int | None) -> set[str]:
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
        yield from list(rows.model._base_manager.filter(pk__in=batch).order_by("pk"))


@atomic_with_retry
def _reword(turn: Turn, text: str) -> None:
    bank.reword_turn(log.lock(turn.conversation_id), turn, text)
