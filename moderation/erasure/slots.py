"""Find a player's copies in the save slots of their adventure."""

from adventures.models import SaveSlot
from turns.models import Player


def list_saved_players(player: Player) -> list[Player]:
    return list(Player.objects.filter(saved_from=player, adventure__slot__isnull=False))


def add_to_earlier_slots(player: Player) -> None:
    """Name the player in slots from before they came, where a game may have quoted them."""
    slots = SaveSlot.objects.filter(adventure=player.adventure_id)
    earlier = slots.exclude(copy__players__saved_from=player).values_list("copy", flat=True)
    names = {"name": player.name, "external_id": player.external_id}
    Player.objects.bulk_create(
        [Player(adventure_id=pk, saved_from=player, **names) for pk in earlier],
        ignore_conflicts=True,
    )
