"""Merge two players into one, in every mind of their adventure."""

from django.db import transaction
from django.db.models import Exists, ManyToOneRel, Min, OuterRef, Q

from adventures.models import Adventure, Firing, Step, TriggerEvent
from adventures.sharing.membership import announce_members
from adventures.state.replay import replay_from
from adventures.triggers.firing import unsettle
from memory import bank, upkeep
from memory.models import Memory, Thread
from moderation.erasure.slots import list_saved_players
from moderation.identity import merge_chats
from personas.models import Feeling, Goal, Talk, Thought
from turns import events, log
from turns.errors import Conflict, ReplyInProgress
from turns.models import Attempt, Conversation, Player, StandingDirection, Turn, Variable
from turns.replies import attempts


@transaction.atomic
def merge_players(other: Player, *, into: Player) -> None:
    """Give `into` all that `other` has said and is known for, and delete `other`."""
    adventure = Adventure.objects.get(pk=into.adventure_id)
    if adventure.import_percent is not None:
        raise Conflict("An imported chat is still being read. Send the code again after that.")
    _lock_idle(adventure, other, into)
    _take_name(other, into)
    _clear_duplicate_ids(other, into)
    _merge_talks(other, into)
    for chat in Conversation.objects.filter(adventure=adventure, audience=other.audience):
        merge_chats.merge_chat(chat, into.audience)
    threads = Thread.objects.filter(mind__adventure=adventure)
    for thread in threads.filter(audience=other.audience):
        merge_chats.merge_thread(thread, into.audience, thread.conversation_id)
    for rows in (
        *(m.objects.filter(conversation__adventure=adventure) for m in (Turn, StandingDirection)),
        *(m.objects.filter(character__adventure=adventure) for m in (Feeling, Goal, Thought)),
        *(m.objects.filter(adventure=adventure) for m in (Firing, Step, TriggerEvent, Variable)),
    ):
        rows.filter(audience=other.audience).update(audience=into.audience)
    for event in TriggerEvent.objects.filter(adventure=adventure).exclude(unaffected=[]):
        if other.pk in event.unaffected:
            event.unaffected = sorted({*event.unaffected, into.pk} - {other.pk})
            event.save(update_fields=["unaffected"])

    first_step = Step.objects.filter(player=other).aggregate(depth=Min("depth"))["depth"]
    into.groups.add(*other.groups.all())
    other.groups.clear()
    _merge_in_slots(other, into)
    _repoint_foreign_keys(other, into)
    if first_step is not None:
        replay_from(adventure, first_step)
    Player.objects.filter(pk=other.pk).delete()
    unsettle(Firing.objects.filter(player=into))

    bank.drop_caches(adventure.pk)
    noted = threads.filter(Q(audience=into.audience) | Q(notes__player=into), notes__isnull=False)
    for thread_id in set(noted.values_list("pk", flat=True)):
        upkeep.mirror_soon(adventure.pk, thread_id)
    events.announce_change(adventure.story)
    events.recheck_sockets(adventure.owner_id)
    if into.user_id:
        events.recheck_sockets(into.user_id)
        announce_members(adventure)


def _merge_in_slots(other: Player, into: Player) -> None:
    """Merge the two in each save slot that has both, so that a load finds one person."""
    kept = {saved.adventure_id: saved for saved in list_saved_players(into)}
    for saved in list_saved_players(other):
        if saved.adventure_id in kept:
            merge_players(saved, into=kept[saved.adventure_id])


def _lock_idle(adventure: Adventure, other: Player, into: Player) -> None:
    """Lock both players and their conversations, and refuse if a reply is being written."""
    both = Player.objects.filter(pk__in=[other.pk, into.pk])
    if len(both.order_by("pk").select_for_update()) < 2:
        raise Conflict("This player was linked or erased meanwhile. Send the code again.")
    private = adventure.conversations.filter(audience__in=[other.audience, into.audience])
    for conversation_id in sorted([adventure.story.pk, *private.values_list("pk", flat=True)]):
        log.lock(conversation_id)
    for attempt in Attempt.objects.filter(player__in=both, status=Attempt.Status.WRITING):
        if attempts.get_live_attempt(attempt.action):
            raise ReplyInProgress
        attempts.fail(attempt, attempts.Interrupted())


def _take_name(other: Player, into: Player) -> None:
    """Keep the account's name if it has one, and put all of the two's lines under it."""
    into.name = into.name or str(other)
    into.pronouns = into.pronouns or other.pronouns
    into.appearance = into.appearance or other.appearance
    into.time_zone = into.time_zone or other.time_zone
    into.in_story |= other.in_story
    into.save(update_fields=["name", "pronouns", "appearance", "time_zone", "in_story"])
    # A memory with no speaker is one that the narrator knows as "you".
    spoken = Memory.objects.filter(player__in=[other, into]).exclude(speaker="")
    spoken.exclude(speaker=into.name).update(speaker=into.name)
    Turn.objects.filter(pk__in=spoken.values("turn")).update(speaker=into.name)


def _clear_duplicate_ids(other: Player, into: Player) -> None:
    """Where both used the same request id or event ref, keep it only on `other`'s turn."""
    theirs = Turn.objects.filter(player=other)
    same_place = Q(conversation=OuterRef("conversation")) | Q(
        conversation__audience=other.audience, character=OuterRef("character")
    )
    same_request = theirs.filter(same_place, request_key=OuterRef("request_key"))
    same_event = theirs.filter(character=OuterRef("character"), ref=OuterRef("ref"))
    own = Turn.objects.filter(player=into)
    own.filter(Exists(same_request), request_key__gt="").update(request_key="", request_digest="")
    own.filter(Exists(same_event), ref__gt="").update(ref="")


def _merge_talks(other: Player, into: Player) -> None:
    """Where both have a talk with a character, keep the later, with the thoughts of both."""
    own = {talk.character_id: talk for talk in Talk.objects.filter(player=into)}
    for talk in Talk.objects.filter(player=other, character__in=own):
        earlier, later = sorted([talk, own[talk.character_id]], key=lambda each: each.heard_at)
        earlier.thoughts.update(talk=later)
        earlier.delete()


def _repoint_foreign_keys(other: Player, into: Player) -> None:
    """Move every foreign key from `other` to `into`, except one-to-one relations."""
    for relation in Player._meta.get_fields(include_hidden=True):
        if relation.one_to_many and isinstance(relation, ManyToOneRel):
            name = relation.field.name
            relation.field.model._base_manager.filter(**{name: other}).update(**{name: into})
