"""Which of a mind's memories one prompt may hold."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from memory.models import Memory, Mind, Thread
from turns.audience import EVERYONE, for_group
from turns.models import Group, Player
from turns.players import list_group_ids


@dataclass(frozen=True)
class Scope:
    """The part of a mind's memories that every reader of its reply may know."""

    mind_id: int
    audiences: tuple[str, ...] = (EVERYONE,)
    # From these groups, only what `player_id` said: that follows them into private chat.
    groups: tuple[str, ...] = ()
    player_id: int | None = None

    @classmethod
    def in_public(cls, mind: Mind) -> "Scope":
        return cls(mind.pk)

    @classmethod
    def in_group(cls, mind: Mind, group: Group) -> "Scope":
        return cls(mind.pk, (EVERYONE, group.audience))

    @classmethod
    def alone_with(cls, mind: Mind, player: Player) -> "Scope":
        groups = tuple(map(for_group, list_group_ids(player.pk))) if player.may_have_groups else ()
        return cls(mind.pk, (EVERYONE, player.audience), groups, player.pk)

    @classmethod
    def of_whole(cls, mind: Mind) -> "Scope":
        """Every audience at once: for a moderator's eyes, never for a prompt."""
        return cls(mind.pk, tuple(set(mind.threads.values_list("audience", flat=True))))

    def get_threads(self) -> QuerySet[Thread]:
        """Return the threads that hold any of it. One of `groups` holds others' words too."""
        readable = Q(audience__in=self.audiences) | Q(audience__in=self.groups)
        return Thread.objects.filter(readable, mind=self.mind_id)

    def get_memories(self) -> QuerySet[Memory]:
        """Return the memories that may be used. This query, not a cache, has the final say."""
        readable = Q(thread__audience__in=self.audiences)
        if self.groups:
            readable |= Q(thread__audience__in=self.groups, player=self.player_id)
        return Memory.objects.filter(readable, thread__mind=self.mind_id, valid=True).exclude(
            text=""
        )
