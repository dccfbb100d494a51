"""What has happened in an adventure since a game last asked: lines, rumors, triggers and loads.

Lines and rumors are read from their own tables, so a turn writes nothing for this, and whatever
was undone, forgotten or erased is no longer in it. A cursor is the last id of each table that its
reader was given. It doesn't move for another player's secrets.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from heapq import merge
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import Model, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from adventures import access
from adventures.models import TriggerEvent
from adventures.sharing.viewers import Viewer
from adventures.triggers.selectors import describe_firing
from personas.models import Rumor
from turns import players
from turns.audience import EVERYONE
from turns.database import wait_for_writers
from turns.errors import Invalid
from turns.models import Conversation, Player, Turn

PAGE_EVENTS = 200

_CURSOR = re.compile(r"([0-9]{1,18})-([0-9]{1,18})-([0-9]{1,18})(?:-([0-9]{1,18}))?")


class Cursor(NamedTuple):
    line: int = 0
    rumor: int = 0
    trigger: int = 0
    load: int = 0

    @classmethod
    def parse(cls, written: str) -> "Cursor":
        if written in ("", "0"):
            return cls()
        if not (found := _CURSOR.fullmatch(written)):
            raise Invalid("after", "Give the `cursor` of an earlier answer, or nothing to start.")
        return cls(*map(int, found.groups("0")))

    def __str__(self) -> str:
        return "-".join(map(str, self if self.load else self[:-1]))


class Entry(NamedTuple):
    # None for one that changes nothing for this reader.
    event: dict[str, Any] | None
    # Where to go on from after it.
    cursor: Cursor


class _Row(NamedTuple):
    table: str
    pk: int
    at: datetime
    event: dict[str, Any] | None


@dataclass(frozen=True)
class Feed:
    viewer: Viewer
    # With none, it holds all that the viewer may read.
    player: Player | None = None

    def read(self, after: Cursor) -> list[Entry]:
        """Return the next events, oldest first."""
        tables = self._read_tables(after, None)
        if any(tables) and (wait_for_writers(Turn, Rumor, TriggerEvent) or tables[-1]):
            # A row with a lower id may have been committed since, or a load have taken some away.
            last = Cursor(*(max((row.pk for row in rows), default=0) for rows in tables))
            tables = self._read_tables(after, last)
        entries = []
        for row in islice(_put_in_order(*tables), PAGE_EVENTS):
            after = after._replace(**{row.table: row.pk})
            entries.append(Entry(row.event, after))
        return entries

    def _read_tables(self, after: Cursor, last: Cursor | None) -> list[list[_Row]]:
        readers: Sequence[Callable[[Q], Iterator[_Row]]] = (
            self._read_lines,
            self._read_rumors,
            self._read_triggers,
            # Last, so that nothing from after a load is read without it.
            self._read_loads,
        )
        return [
            list(read(Q(pk__gt=after[index]) & (Q(pk__lte=last[index]) if last else Q())))
            for index, read in enumerate(readers)
        ]

    def _read_lines(self, among: Q) -> Iterator[_Row]:
        turns = Turn.objects.filter(
            among,
            self._reads("audience"),
            self._follows_load("last_turn_id"),
            conversation__adventure=self.viewer.adventure,
            mode__in=(Turn.Mode.REPLY, Turn.Mode.OPENING),
            character__isnull=False,
            active=True,
            erased=False,
        )
        if not self._is_for_the_game:
            # Two characters talked away from the story's scene, where no player could hear.
            turns = turns.filter(Q(addressee="") | Q(conversation__kind=Conversation.Kind.STORY))
        for turn in _take_page(turns.select_related("character__persona", "player")):
            event = self._describe("spoke", turn.pk, turn.at, turn.audience, turn.player) | {
                "npc": turn.character.persona.slug,
                "speaker": turn.speaker,
                "text": turn.text,
                "emote": turn.emote,
                "action": turn.action,
                "target": turn.target or None,
                "actions": turn.actions,
                "unprompted": turn.unprompted,
                "conversation": turn.conversation_id,
                "turn_id": turn.pk,
            }
            yield _Row("line", turn.pk, turn.at, event)

    def _read_rumors(self, among: Q) -> Iterator[_Row]:
        world = self.viewer.adventure.world
        if world and world.hide_rumors and not self._with_secrets:
            return
        rumors = Rumor.objects.filter(
            among,
            self._follows_load("last_rumor_id"),
            self._reads("memory__thread__audience"),
            Q() if self._with_secrets else Q(memory__secret=False),
            adventure=self.viewer.adventure,
            hops__gt=0,
            memory__valid=True,
        )
        related = ("character__persona", "memory__thread", "player")
        for rumor in _take_page(rumors.select_related(*related)):
            memory, hearer = rumor.memory, rumor.character.persona
            event = self._describe(
                "rumor", rumor.pk, memory.at, memory.thread.audience, rumor.player
            ) | {
                "npc": hearer.slug,
                "heard_from": rumor.teller_slug,
                "text": memory.text,
                "chain": [*(teller["name"] for teller in rumor.chain), hearer.name],
                "memory": memory.pk,
            }
            yield _Row("rumor", rumor.pk, memory.at, event)

    def _read_triggers(self, among: Q) -> Iterator[_Row]:
        rows = TriggerEvent.objects.filter(
            among, self._reads("audience"), adventure=self.viewer.adventure
        )
        related = ("firing__provenance", "firing__step", "player")
        for row in _take_page(rows.select_related(*related)):
            kind = "trigger_undone" if row.undone else "trigger"
            event = self._describe(kind, row.pk, row.at, row.audience, row.player) | {
                "slug": row.slug
            }
            if row.firing and not row.undone:
                event |= describe_firing(row.firing, with_secrets=self._with_secrets)
            yield _Row("trigger", row.pk, row.at, event if self._is_news(row) else None)

    def _read_loads(self, among: Q) -> Iterator[_Row]:
        for load in _take_page(self.viewer.adventure.loads.filter(among)):
            event = self._describe("loaded", load.pk, load.at, EVERYONE, None)
            event["slot"] = load.name if self._is_for_the_game else None
            yield _Row("load", load.pk, load.at, event)

    def _follows_load(self, last_id: str) -> Q:
        """Leave out what a load brought back. A subquery, so that no load can come in between."""
        newest = self.viewer.adventure.loads.order_by("-pk").values(last_id)[:1]
        return Q(pk__gt=Coalesce(Subquery(newest), 0))

    def _describe(
        self, kind: str, pk: int, at: datetime, audience: str, player: Player | None
    ) -> dict[str, Any]:
        """A game's id for a player is told only to the game, and to that player."""
        is_known = player and (self._is_for_the_game or player == self._reader)
        return {
            "id": f"{kind}-{pk}",
            "type": kind,
            "at": at.isoformat(),
            "private": audience != EVERYONE,
            "player_id": (player.external_id or None) if player and is_known else None,
        }

    @property
    def _reader(self) -> Player:
        return self.player or self.viewer.player

    def _is_news(self, row: TriggerEvent) -> bool:
        """Say whether it changes anything for a player whom this feed is read for."""
        if row.unaffected and self._is_for_the_game:
            return self.viewer.adventure.players.exclude(pk__in=row.unaffected).exists()
        return self._reader.pk not in row.unaffected

    def _reads(self, field: str) -> Q:
        own = Q((f"{field}__in", self._audiences)) if self.player else Q()
        return self.viewer.reads(field) & own

    @cached_property
    def _is_for_the_game(self) -> bool:
        """The owner asks on behalf of no one player."""
        return self.player is None and self.viewer.is_owner

    @cached_property
    def _audiences(self) -> Sequence[str]:
        return players.get_audiences(self.player) if self.player else ()

    @cached_property
    def _with_secrets(self) -> bool:
        """What is asked for on a player's behalf may be shown to that player."""
        user, world = self.viewer.user, self.viewer.adventure.world
        return self.player is None and access.may_read_secrets(user, world)


def _take_page(rows: QuerySet[Model]) -> list[Any]:
    return list(rows.order_by("pk")[:PAGE_EVENTS])


def _put_in_order(
    lines: list[_Row], rumors: list[_Row], triggers: list[_Row], loads: list[_Row]
) -> Iterator[_Row]:
    """Any line or rumor that is left came after the last load, whatever time a game gave it."""

    def find_time(row: _Row) -> datetime:
        return max(row.at, loads[-1].at) if loads and row.table in ("line", "rumor") else row.at

    return merge(loads, lines, rumors, triggers, key=find_time)
