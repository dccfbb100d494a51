"""Remove quotations of an erased player from replies to others, stored prompts and logs."""

from collections.abc import Collection, Iterable, Iterator, Set
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from django.db.models import Q, QuerySet

from adventures.models import AuditEntry, Card, Report
from adventures.scripts.saved import strike_words
from memory import bank
from memory.models import Memory, Note, Summary, Thread
from memory.recall.terms import find_keywords, find_words, stem
from moderation.erasure.player_rows import Footprint
from personas.models import Breach, Growth, Thought
from prose.sentences import split_sentences
from prose.words import rate_rarity
from turns import log
from turns.audience import EVERYONE
from turns.database import atomic_with_retry, in_batches
from turns.models import Attempt, Job, PromptRecord, Turn, Variable
from turns.replies.prompt_records import make_unpacker, pack

ERASED = "(erased)"
_REPLY_MODES = (Turn.Mode.REPLY, Turn.Mode.OOC_REPLY)

# So many words in a row are a quotation, however common each is.
RUN_WORDS = 5
SHORTEST_WORD_BYTES = 3


class Redactor:
    """Removes quotations of a player. Create it while the `doomed` rows still exist to read."""

    def __init__(self, footprint: Footprint, doomed: Collection[int]) -> None:
        self._footprint = footprint
        self._adventure = footprint.adventure
        player, authored = footprint.player, self._read_authored_terms()
        # What others' prompts could hold: the player's words, and those plus all derived text.
        self._said, self._shared = QuotationDetector(authored), QuotationDetector(authored)
        self._any = QuotationDetector(authored)
        self._memory_ids: set[int] = set()
        self._spoken_ids: set[int] = set()
        # The threads and audiences through which others could have read it.
        self.thread_ids: set[int] = set()
        self._audiences: set[str] = {EVERYONE} if player.in_story else set()
        self._public_mind_ids: set[int] = set()
        for batch in in_batches(doomed):
            self._read_doomed(batch)
        self._any.learn(footprint.get_turns().values_list("text", flat=True).iterator())
        reported = Report.objects.filter(turn__in=footprint.get_turns())
        self._any.learn(reported.values_list("text", flat=True))
        for traces in (self._shared, self._any):
            traces.learn([player.appearance])
            traces.learn_names(footprint.names)

    def get_exposed_attempts(self) -> QuerySet[Attempt]:
        """Return the attempts whose prompt may hold something of the player's."""
        minds = self._public_mind_ids
        exposed = Q(conversation__audience__in=self._audiences)
        exposed |= Q(action__character__mind__in=minds)
        if minds:  # Any of them may be answering another character.
            exposed |= Q(action__lines__isnull=False)
        exposed |= Q(conversation__group_chat__characters__mind__in=minds)
        return Attempt.objects.filter(exposed, conversation__adventure=self._adventure).distinct()

    def strike_replies(self) -> set[int]:
        """Strike quotations from others' replies and prompts. Return the provenances reworded."""
        theirs = self._footprint.get_turns()
        first_id = theirs.order_by("pk").values_list("pk", flat=True).first()
        read_known = cache(lambda conversation_id: self._read_known(conversation_id, first_id))
        replies = Turn.objects.filter(
            conversation__adventure=self._adventure, mode__in=_REPLY_MODES
        )
        if EVERYONE not in self._audiences:
            replies = replies.filter(conversation__audience__in=self._audiences)
        reworded: set[int] = set()
        unpack = make_unpacker()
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
            if may_quote and turn.actions:
                self._strike_actions(turn)
            if packed:
                PromptRecord.objects.filter(turn=turn).update(packed=packed, bundle=None, line=None)
        return reworded

    def strike_records(self) -> None:
        adventure = self._adventure
        failed = Attempt.objects.filter(conversation__adventure=adventure).exclude(detail="")
        arrivals = Thought.objects.filter(character__adventure=adventure, kind=Thought.Kind.ARRIVAL)
        arrivals.filter(text=f"{self._footprint.player} is here.").delete()
        reports = Report.objects.filter(adventure=adventure)
        # What another player wrote stays in the story, so its report keeps it too.
        others_words = (
            Turn.objects.filter(conversation__adventure=adventure, player__isnull=False)
            .exclude(mode__in=_REPLY_MODES)
            .exclude(player=self._footprint.player)
        )
        records: list[tuple[QuerySet[Any], list[str]]] = [
            (AuditEntry.objects.filter(adventure=adventure), ["subject", "reason"]),
            (reports, ["reason"]),
            (reports.exclude(turn__in=others_words), ["text"]),
            (Breach.objects.filter(character__adventure=adventure), ["evidence", "text"]),
            (Job.objects.filter(adventure=adventure).exclude(error=""), ["error"]),
            (failed, ["detail"]),
            (
                Variable.objects.filter(adventure=adventure).exclude(turn__in=others_words),
                ["value"],
            ),
            (adventure.name_choices.all(), ["text"]),
        ]
        for rows, fields in records:
            for row in _walk(rows):
                if marked := [name for name in fields if self._any.mark(getattr(row, name))]:
                    rows.filter(pk=row.pk).update(**dict.fromkeys(marked, ERASED))
        if EVERYONE in self._audiences:
            strike_words(adventure.pk, self._shared.strike)

    def _is_exposed(self, turn: Turn) -> bool:
        if turn.mode == Turn.Mode.OOC_REPLY:
            return EVERYONE in self._audiences
        mind_id = turn.character and turn.character.mind_id
        return turn.audience in self._audiences or mind_id in self._public_mind_ids

    def _strike_reply(self, turn: Turn, known: set[str]) -> set[int]:
        if (text := self._said.strike(turn.text, sparing=known)) == turn.text:
            return set()
        _reword(turn, text)
        # Whoever heard it may have repeated it in turn.
        self._expose(turn.memories.values_list("thread", flat=True))
        return set(turn.provenances.values_list("pk", flat=True))

    def _strike_actions(self, turn: Turn) -> None:
        """An action keeps its name, and loses arguments that name or quote the player."""
        if self._shared.mark(str([each["arguments"] for each in turn.actions])):
            bare = [each | {"arguments": {}} for each in turn.actions]
            Turn.objects.filter(pk=turn.pk).update(actions=bare, target="")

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
        turns = turns.exclude(mode__in=_REPLY_MODES, pk__gt=first_id or 0)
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


@dataclass
class QuotationDetector:
    """Detects a quotation of the texts it has learned, by a rare word or a run of words."""

    # Terms that the player may have used, but didn't bring into the story.
    common: Set[str] = frozenset()
    terms: set[str] = field(default_factory=set)
    runs: set[int] = field(default_factory=set)

    def learn(self, texts: Iterable[str]) -> None:
        for text in texts:
            self.terms |= find_rare_terms(text) - self.common
            self.runs |= _find_runs(text)

    def learn_names(self, names: Iterable[str]) -> None:
        """A name of one word counts however common it is."""
        for name in names:
            words = find_keywords(name)
            is_word = len(words) == 1 and len(words[0].encode()) >= SHORTEST_WORD_BYTES
            self.terms |= {stem(words[0])} if is_word else find_rare_terms(name)

    def mark(self, text: str, *, sparing: Set[str] = frozenset()) -> bool:
        terms = self.terms.intersection(map(stem, find_keywords(text)))
        return bool(terms - sparing) or not self.runs.isdisjoint(_find_runs(text))

    def strike(self, text: str, *, sparing: Set[str] = frozenset()) -> str:
        """Return the text without the sentences that quote. Terms in `sparing` are ignored."""
        if not self.mark(text, sparing=sparing):
            return text
        lines = (
            " ".join(each for each in split_sentences(line) if not self.mark(each, sparing=sparing))
            if self.mark(line, sparing=sparing)
            else line
            for line in text.split("\n")
        )
        return "\n".join(lines).strip()


def find_rare_terms(text: str) -> set[str]:
    words = (word for word in find_keywords(text) if len(word) > 1)
    return {
        stem(w) for w in words if len(w.encode()) >= SHORTEST_WORD_BYTES and rate_rarity(w) >= 1
    }


def _find_runs(text: str) -> set[int]:
    words = find_words(text)
    starts = range(len(words) - RUN_WORDS + 1)
    return {hash(tuple(words[start : start + RUN_WORDS])) for start in starts}
