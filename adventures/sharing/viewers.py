"""Whose secrets someone may read in one adventure.

| Viewer | Reads, besides what is everyone's |
|---|---|
| A guest | Their own audience, and their groups |
| The owner | The same, and those of the players whom their game names |
| A moderator at the desk | All |
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet
from django.http import Http404

from accounts.models import User
from adventures import access
from adventures.models import Adventure
from turns.audience import EVERYONE, for_group, for_player
from turns.models import Conversation, Group, Player, Turn

# No account stands behind them. A deleted account's player has no id either, and keeps its secrets.
_NAMED_BY_A_GAME = Q(user=None) & ~Q(external_id="")


@dataclass(frozen=True)
class Viewer:
    """A user who reads an adventure as a player, whatever their role, unless `overseeing`."""

    user: User
    adventure: Adventure
    overseeing: bool = False

    @classmethod
    def at_desk(cls, user: User, adventure: Adventure) -> "Viewer":
        return cls(user, adventure, access.may_oversee(user, adventure))

    @classmethod
    def taking_copy(cls, user: User, adventure: Adventure) -> "Viewer":
        """A copy gets passed around, so even a moderator's holds no fellow player's secrets."""
        if access.get_playable_adventures(user).filter(pk=adventure.pk).exists():
            return cls(user, adventure)
        return cls.at_desk(user, adventure)

    @property
    def is_owner(self) -> bool:
        return access.is_owner(self.user, self.adventure)

    @cached_property
    def player(self) -> Player:
        return access.get_reading_player(self.user, self.adventure)

    def may_read(self, audience: str) -> bool:
        if self.overseeing:
            return True
        if self.is_owner:
            return audience == EVERYONE or audience not in self._closed
        return audience in self._own

    def may_tend(self, audience: str) -> bool:
        """Say whether the viewer may change what minds hold for this audience."""
        if self.overseeing or self.is_owner:
            return self.may_read(audience)
        return audience == self.player.audience

    def may_inspect(self, reply: Turn) -> bool:
        """A character who answers a lone player aloud has that player's secrets in its prompt."""
        if reply.audience == EVERYONE and reply.character_id and reply.player_id:
            return self.may_read(for_player(reply.player_id))
        return self.may_read(reply.audience)

    def reads(self, field: str = "audience") -> Q:
        """Return `may_read` as a condition on a field."""
        if self.overseeing:
            return Q()
        if self.is_owner:
            return ~Q((f"{field}__in", self._closed)) if self._closed else Q()
        return Q((f"{field}__in", self._own))

    def get_conversation(self, conversation_id: int | None) -> Conversation:
        conversation = self.adventure.get_conversation(conversation_id)
        if not self.may_read(conversation.audience):
            raise Http404
        return conversation

    def get_known_players(self) -> QuerySet[Player]:
        """Return whom the viewer may know of. A guest doesn't get the list of a game's players."""
        everyone = self.adventure.players.all()
        if self.overseeing or self.is_owner:
            return everyone
        fellows = Player.objects.filter(groups__members=self.player).values("pk")
        return everyone.filter(~_NAMED_BY_A_GAME | Q(in_story=True) | Q(pk__in=fellows))

    def get_groups(self) -> list[Group]:
        return [group for group in self.adventure.groups.all() if self.may_read(group.audience)]

    @cached_property
    def _own(self) -> list[str]:
        return [*access.list_audiences(self.user, self.player)]

    @cached_property
    def _closed(self) -> list[str]:
        """What is kept from the owner. This list stays short, however many players a game has."""
        everyone = self.adventure.players
        theirs = everyone.filter(_NAMED_BY_A_GAME | Q(user=self.user))
        others = everyone.exclude(_NAMED_BY_A_GAME).exclude(user=self.user)
        if not (closed := list(map(for_player, others.values_list("pk", flat=True)))):
            return []
        chats = self.adventure.groups.filter(chat__isnull=False).exclude(members__in=theirs)
        return [*closed, *map(for_group, chats.values_list("pk", flat=True))]


def find_main_player(adventure: Adventure, maker: User | None) -> Player | None:
    """Return who "you" is in an export: its maker if they play, and otherwise the owner."""
    plays = maker is not None and adventure.guests.filter(user=maker).exists()
    return adventure.players.filter(user=maker if plays else adventure.owner_id).first()


def mask_secret_turn(mode: str, speaker: str, addressee: str) -> dict[str, Any]:
    """Return field values that blank a secret turn. A whisper shows only that it happened."""
    text = f"{speaker} whispers something to {addressee}." if mode == Turn.Mode.WHISPER else ""
    given_away = ("emote", "action", "actions", "target", "request_key", "request_digest")
    defaults = {field.name: field.get_default() for field in Turn._meta.concrete_fields}
    return {name: defaults[name] for name in given_away} | {"text": text, "erased": not text}
