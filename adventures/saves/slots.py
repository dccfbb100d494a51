"""Save an adventure under a name, and load it again in place."""

from django.db import transaction
from django.db.models import Max, Model, QuerySet
from django.utils import timezone

from adventures.models import Adventure, Firing, LoadEvent, SaveSlot, TriggerEvent
from adventures.saves import forks, purge
from adventures.saves.replacement import replace_contents
from adventures.sharing.viewers import Viewer
from adventures.triggers import firing, settling
from memory import bank
from memory.notebooks import markdown_files
from personas.models import Attention
from turns import events, log
from turns.database import atomic_with_retry, long_work
from turns.errors import Conflict, Missing
from turns.models import Player, Turn

MOST_SLOTS = 100


@long_work()
def save_slot(adventure: Adventure, name: str) -> SaveSlot:
    """Save all of an adventure. A slot of that name is replaced once the new one is whole."""
    _require_room(adventure, name)
    if adventure.import_percent is not None:
        raise Conflict("An imported chat is still being read. Save after that.")
    with forks.copy_hidden(_see_all(adventure)) as (copy, copier), transaction.atomic():
        log.lock(adventure.story_id)
        purge.finish_fork(copy.pk)
        _require_room(adventure, name)
        purge.keep(copy.pk)
        twins = [Player(pk=twin, saved_from_id=pk) for pk, twin in copier.ids[Player].items()]
        Player.objects.bulk_update(twins, ["saved_from"], batch_size=100)
        discard_slots(adventure.slots.filter(name=name))
        return adventure.slots.create(name=name, copy=copy)


@long_work()
def load_slot(adventure: Adventure, name: str) -> SaveSlot:
    """Put the adventure back as the slot has it, in one transaction. The slot stays as it is."""
    slot = get_slot(adventure, name)
    with forks.copy_hidden(_see_all(slot.copy), on_behalf_of=adventure) as (staged, copier):
        _load(adventure, slot, staged, list(copier.ids))
    return slot


def get_slot(adventure: Adventure, name: str) -> SaveSlot:
    if slot := adventure.slots.filter(name=name).first():
        return slot
    raise Missing("This adventure has no save slot of that name.")


@transaction.atomic
def discard_slots(slots: QuerySet[SaveSlot]) -> None:
    for slot in slots.select_for_update():
        slot.delete()
        purge.discard(slot.adventure_id, slot.copy_id)


def _see_all(adventure: Adventure) -> Viewer:
    """Nobody reads a slot, so it can hold even the secrets that are kept from its owner."""
    return Viewer(adventure.owner, adventure, overseeing=True)


def _require_room(adventure: Adventure, name: str) -> None:
    if adventure.slots.exclude(name=name).count() >= MOST_SLOTS:
        raise Conflict(f"An adventure has at most {MOST_SLOTS} save slots. Delete or reuse one.")


@atomic_with_retry
def _load(
    adventure: Adventure, slot: SaveSlot, staged: Adventure, tables: list[type[Model]]
) -> None:
    _lock_all(adventure)
    purge.finish_fork(staged.pk)
    if not SaveSlot.objects.select_for_update().filter(pk=slot.pk):
        raise Conflict("The slot was replaced or deleted while it was being loaded.")
    # Whatever else is being copied would be half of each.
    purge.abandon_forks(adventure.pk)
    stood = _read_standing(adventure)
    replace_contents(adventure, staged, tables)

    turns = Turn.objects.filter(conversation__adventure=adventure)
    LoadEvent.objects.create(
        adventure=adventure,
        name=slot.name,
        last_turn_id=turns.aggregate(last=Max("pk", default=0))["last"],
        last_rumor_id=adventure.rumors.aggregate(last=Max("pk", default=0))["last"],
    )
    TriggerEvent.objects.bulk_create(settling.list_events(stood, _read_standing(adventure)))
    Adventure.objects.filter(pk=adventure.pk).update(
        overrides=staged.overrides, played_at=timezone.now()
    )
    # An unprompted line that is being written is stored only if this is still set.
    Attention.objects.filter(player__adventure=adventure).update(speaking_until=None)
    bank.drop_caches(adventure.pk)
    markdown_files.remove_mirror(adventure.pk)
    # A job with a number for its subject is about a thread or a chat as it was.
    adventure.jobs.filter(subject__regex=r"^[0-9]+$").delete()
    forks.resume_minds(adventure, mended=False)
    firing.unsettle(adventure.firings.filter(unsettled=True))
    _announce(adventure)


def _lock_all(adventure: Adventure) -> None:
    """Hold up all play, even in a chat that doesn't exist yet. Turns lock in the same order."""
    chats = adventure.conversations.select_for_update(no_key=True).order_by("pk").values_list("pk")
    list(chats.all())
    # From here on, no new row that points at the adventure can be committed.
    Adventure.objects.select_for_update().get(pk=adventure.pk)
    list(chats.all())


def _read_standing(adventure: Adventure) -> dict[settling.Fired, Firing]:
    return {(each.slug, each.audience): each for each in adventure.firings.filter(stands=True)}


def _announce(adventure: Adventure) -> None:
    """Every turn has a new id, so each page must read them all again."""
    audiences = [player.audience for player in adventure.players.all()]

    def publish() -> None:
        for audience in audiences:
            events.publish(adventure.pk, audience, {"type": "loaded"})

    transaction.on_commit(publish, robust=True)
    # Groups and who is in the story are as they were. A player token's sockets are its owner's.
    events.recheck_adventure(adventure.pk)
    events.recheck_sockets(adventure.owner_id)
