"""One user's moderation view of one adventure: the rows they may read, and display names."""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db.models import Q, QuerySet, Value

from accounts.models import User
from adventures import access
from adventures.models import Adventure
from adventures.sharing.viewers import Viewer
from memory.models import Memory, Mind, Note, Summary
from personas.cast import get_character
from turns.audience import EVERYONE, for_group, for_player
from turns.errors import Invalid
from turns.models import Group, Player, Turn
from turns.models.log import NARRATOR
from turns.players import get_named

HIDDEN = "A secret of the world's creator."


@dataclass(frozen=True)
class Inspection:
    user: User
    adventure: Adventure

    @classmethod
    def open(cls, user: User, adventure_id: UUID | str) -> "Inspection":
        """Start an inspection, or raise 404 if the user may not moderate the adventure."""
        return cls(user, access.get_moderated_adventure(user, adventure_id))

    @cached_property
    def viewer(self) -> Viewer:
        return Viewer.at_desk(self.user, self.adventure)

    @property
    def readable(self) -> Q:
        """The condition that a row of a thread is for an audience that the user may read."""
        return self.viewer.reads("thread__audience")

    @cached_property
    def with_secrets(self) -> bool:
        return access.may_read_secrets(self.user, self.adventure.world)

    def reveal(self, text: str, *, secret: bool) -> str:
        return HIDDEN if secret and not self.with_secrets else text

    def get_minds(self) -> QuerySet[Mind]:
        living = [character.mind_id for character in self.adventure.cast]
        minds = self.adventure.minds.filter(Q(pk__in=living) | Q(is_narrator=True))
        minds = minds.select_related("character__persona")
        return minds.order_by("is_narrator", "character__persona__name")

    def find_mind(self, npc: str | None) -> Mind:
        """Return a character's mind by its slug, or with none the narrator's."""
        return get_character(self.adventure.pk, npc).mind if npc else self.adventure.narrator

    def get_memories(self) -> QuerySet[Memory]:
        """Return every mind's memories, valid or not. Those of erased turns have no words left."""
        memories = Memory.objects.filter(self.readable, mind__adventure=self.adventure).exclude(
            text=""
        )
        return memories.annotate(revealed=Value(self.with_secrets)).select_related(
            "mind__character__persona", "thread", "turn", "provenance", "rumor__first_hand"
        )

    def get_turns(self) -> QuerySet[Turn]:
        turns = Turn.objects.filter(conversation__adventure=self.adventure, spare=False)
        return turns.filter(self.viewer.reads()).select_related("conversation")

    def get_notes(self) -> QuerySet[Note]:
        return Note.objects.filter(self.readable, thread__mind__adventure=self.adventure)

    def get_summaries(self) -> QuerySet[Summary]:
        return Summary.objects.filter(self.readable, thread__mind__adventure=self.adventure)

    def get_players(self) -> QuerySet[Player]:
        return self.adventure.players.select_related("user").order_by("pk")

    def find_player(self, handle: str) -> Player:
        """Return the player with this handle. See `get_handle`."""
        player = self._find_by_handle(handle)
        if not self.viewer.may_read(player.audience):
            raise Invalid("player", "Only a moderator can look into a guest's secrets.")
        return player

    def _find_by_handle(self, handle: str) -> Player:
        players = self.get_players()
        by_id = Q(pk__in=get_named(self.adventure.pk, handle))
        for identity in (by_id, Q(user__username=handle)):
            if player := players.filter(identity).first():
                return player
        for player in players.filter(external_id="", user=None):
            if get_handle(player) == handle:
                return player
        raise Invalid("player", "This adventure has no player with that id or username.")

    def find_group(self, external_id: str) -> Group:
        group = self.adventure.groups.filter(external_id=external_id).first()
        if group and self.viewer.may_read(group.audience):
            return group
        raise Invalid("group", "This adventure has no such group.")

    def name_audience(self, audience: str) -> str:
        return self._audience_names.get(audience, "Someone who has left")

    @cached_property
    def _audience_names(self) -> dict[str, str]:
        players = self.get_players().values_list("pk", "name", "external_id", "user__username")
        groups = self.adventure.groups.values_list("pk", "external_id")
        return {
            EVERYONE: "Everyone",
            **{for_player(pk): next(filter(None, names), f"#{pk}") for pk, *names in players},
            **{for_group(pk): f"Group {name}" for pk, name in groups},
        }


def get_handle(player: Player) -> str:
    """Return a player's handle: the game's id for them, or else their username."""
    return player.external_id or (player.user.username if player.user else f"#{player.pk}")


def name_mind(mind: Mind) -> str:
    return NARRATOR if mind.is_narrator else str(mind.character)


def get_slug(mind: Mind) -> str | None:
    return None if mind.is_narrator else mind.character.persona.slug
