"""Checking that an archive's rows fit together, before any of them is stored."""

from collections import defaultdict
from typing import Any

from django.db.models import Model

from adventures.models import Adventure, Card, Trigger, World
from adventures.models.triggers import MOST_TRIGGERS
from exchange import limits
from exchange.archives.file_format import Damaged
from exchange.archives.row_validation import Row
from exchange.archives.tables import get_links, is_forward_link, name_table
from memory.models import Memory, Mind
from personas.models import Persona, Rumor
from turns.audience import EVERYONE, for_group, for_player
from turns.models import Conversation, Group, Player, Source, Turn

ROWS_LIMIT = 5_000_000
PERSONAS_LIMIT = 5_000
# Summaries are built for every position of a thread, so a huge gap would cause endless work.
POSITION_GAP_LIMIT = 10_000

NAME_AUDIENCE = {Player: for_player, Group: for_group}
_LIMITS: dict[type[Model], int] = {
    World: 1,
    Adventure: 1,
    Card: limits.ENTRIES_LIMIT,
    Persona: PERSONAS_LIMIT,
    Trigger: MOST_TRIGGERS,
}


class IntegrityChecker:
    """Give it every row in the file's order, and then call `finish`. Both raise `Refused`."""

    def __init__(self) -> None:
        self.ids: dict[type[Model], set[Any]] = defaultdict(set)
        self.rows = 0
        self._awaited: dict[type[Model], set[Any]] = defaultdict(set)
        self._audiences: set[str] = {EVERYONE}
        self._conversations: dict[int, int] = {}
        self._heads: dict[int, int] = {}
        self._last_ids: dict[type[Model], Any] = {}
        self._has_story = self._has_narrator = False

    def add(self, model: type[Model], row: Row, *, line: int) -> None:
        pk = row[model._meta.pk.attname]
        if fault := self._find_stray_link(model, row) or self._find_fault(model, pk, row):
            raise Damaged(f"the {name_table(model)} on line {line:,} {fault}")
        self.ids[model].add(pk)
        self._last_ids[model] = pk
        self.rows += 1
        limits.check_count(self.rows, ROWS_LIMIT, "rows")
        if limit := _LIMITS.get(model):
            limits.check_count(len(self.ids[model]), limit, str(model._meta.verbose_name_plural))
        self._note(model, pk, row)

    def finish(self) -> None:
        for model, awaited in self._awaited.items():
            if awaited - self.ids[model]:
                raise Damaged(f"it points at a {name_table(model)} that it doesn't hold")
        if any(self._conversations[head] != pk for pk, head in self._heads.items()):
            raise Damaged("a conversation ends with a turn of another")
        if self.ids[Adventure] and not (self._has_story and self._has_narrator):
            raise Damaged("its adventure lacks a story or a narrator")
        if not self.ids[Adventure] and not self.ids[World]:
            raise Damaged("it holds neither a world nor an adventure")

    def _find_stray_link(self, model: type[Model], row: Row) -> str:
        for link in get_links(model):
            if (target := row[link.attname]) is None:
                continue
            if is_forward_link(link):
                self._awaited[link.related_model].add(target)
            elif target not in self.ids[link.related_model]:
                return f"has a {link.name} that isn't in the archive"
        if row.get("audience", EVERYONE) not in self._audiences:
            return "has an audience that isn't in the archive"
        return ""

    def _find_fault(self, model: type[Model], pk: Any, row: Row) -> str:
        if model in self._last_ids and pk <= self._last_ids[model]:
            return "is out of order"
        if model in (Card, Persona) and (row["world_id"] is None) == (row["adventure_id"] is None):
            return "belongs to both a world and an adventure, or to neither"
        # These two also rule out circles, which undo would follow for ever.
        if model is Turn:
            for earlier in {row["parent_id"], row["answers_id"]} - {None}:
                if self._conversations.get(earlier) != row["conversation_id"]:
                    return "follows no earlier turn of its conversation"
        if model is Source and row["cited_id"] >= row["derived_id"]:
            return "cites something later than itself"
        if model is Memory and row["position"] > self.rows + POSITION_GAP_LIMIT:
            return "lies far beyond the end of the story"
        if model is Rumor and row["hops"] and not row["chain"]:
            return "was told by nobody"
        return ""

    def _note(self, model: type[Model], pk: Any, row: Row) -> None:
        if model in NAME_AUDIENCE:
            self._audiences.add(NAME_AUDIENCE[model](pk))
        elif model is Turn:
            self._conversations[pk] = row["conversation_id"]
        elif model is Mind:
            self._has_narrator |= row["is_narrator"]
        elif model is Conversation:
            self._has_story |= row["kind"] == Conversation.Kind.STORY
            if row["head_id"] is not None:
                self._heads[pk] = row["head_id"]
