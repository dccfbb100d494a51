"""Find the rows that belong to a player or were derived from theirs. Nothing here writes."""

from collections.abc import Collection, Iterable
from functools import cached_property

from django.db.models import Q, QuerySet

from adventures.models import Adventure
from memory.models import Memory, Note, Summary, Thread
from personas.models import Feeling, Growth
from turns.database import in_batches
from turns.models import Conversation, Player, Provenance, Source, Turn


class Footprint:
    """The turns, chats and derived rows of one player."""

    def __init__(self, player: Player) -> None:
        self.player = player
        self.adventure = Adventure.objects.get(pk=player.adventure_id)

    @cached_property
    def names(self) -> list[str]:
        """The player's names and ids, except those shared with another player or a character."""
        aliases = self.player.aliases.values_list("external_id", flat=True)
        others = self.adventure.players.exclude(pk=self.player.pk)
        cast = {n.casefold() for c in self.adventure.cast for n in (str(c), c.persona.slug)}
        return [
            name
            for name in {self.player.name, self.player.external_id, *aliases}
            if name
            and name.casefold() not in cast
            and not others.filter(Q(name__iexact=name) | Q(external_id__iexact=name)).exists()
        ]

    def get_chats(self) -> QuerySet[Conversation]:
        return self.adventure.conversations.filter(audience=self.player.audience)

    def get_threads(self) -> QuerySet[Thread]:
        return Thread.objects.filter(mind__adventure=self.adventure, audience=self.player.audience)

    def get_turns(self) -> QuerySet[Turn]:
        """Return their actions, the replies to them, and what a game reported them as saying."""
        theirs = Q(player=self.player) | Q(audience=self.player.audience)
        for name in self.names:
            theirs |= Q(mode=Turn.Mode.OBSERVED, speaker__iexact=name)
        return Turn.objects.filter(theirs, conversation__adventure=self.adventure)

    def find_roots(self) -> set[int]:
        """Return the provenances of what comes straight from the player, or is only for them."""
        copies = Provenance.objects.filter(turn__in=self.get_turns())
        feelings = Feeling.objects.filter(character__adventure=self.adventure)
        threads = self.get_threads()
        derived: list[QuerySet[Memory | Note | Summary | Growth | Feeling]] = [
            *(m.objects.filter(thread__in=threads) for m in (Memory, Note, Summary, Growth)),
            *(m.objects.filter(player=self.player) for m in (Memory, Note)),
            feelings.filter(Q(player=self.player) | Q(audience=self.player.audience)),
        ]
        return set(copies.values_list("pk", flat=True)).union(
            *(rows.values_list("provenance", flat=True) for rows in derived)
        )


def find_descendants(provenance_ids: Iterable[int]) -> set[int]:
    """Return all that was made from these rows, at any revision, whether or not it counts."""
    found: set[int] = set()
    wave = set(provenance_ids)
    while wave := find_citing(wave, echo=False) - found:
        found |= wave
    return found


def find_citing(provenance_ids: Collection[int], *, echo: bool) -> set[int]:
    sources = Source.objects.filter(echo=echo).values_list("derived", flat=True)
    return {pk for batch in in_batches(provenance_ids) for pk in sources.filter(cited__in=batch)}
