"""Erasing a player from every mind, for good.

It takes many short transactions, so that others can play meanwhile. The player's own row goes
last, so an erasure that was cut off is finished by asking for it again.
"""

from collections.abc import Callable, Iterable
from functools import partial
from uuid import uuid4

from django.core.exceptions import ObjectDoesNotExist
from django.db import IntegrityError, transaction
from django.db.models import F, Min, Q, QuerySet

from accounts.models import User
from adventures import audit
from adventures.group_chats.membership import name_after
from adventures.models import Adventure, Remainder, Report, ScriptRun, Step
from adventures.saves import purge
from adventures.scripts.saved import drop_snapshots
from adventures.sharing.membership import announce_members
from adventures.state.replay import replay_from
from adventures.state.selectors import get_shared
from adventures.triggers import firing
from memory import bank, upkeep
from memory.models import Memory, Note, Summary, Thread
from memory.notebooks import markdown_files
from memory.recall.candidates import drop_cached
from moderation.erasure import slots, wal_checkpoint
from moderation.erasure.player_rows import Footprint, find_citing, find_descendants
from moderation.erasure.redaction import Redactor
from moderation.signals import erasing_player
from personas.models import Attention, Goal, GroupChat, Thought
from turns import events, jobs, log, provenance
from turns.database import atomic_with_retry, in_batches, long_work
from turns.errors import Vanished, is_vanished_row
from turns.models import (
    Attempt,
    Conversation,
    Player,
    PromptBundle,
    PromptRecord,
    Provenance,
    Turn,
    Variable,
)
from turns.models.log import NEUTRAL, NO_ACTION
from turns.provenance import COUNTS
from turns.replies import attempts, prompt_records, runner

# Smaller than the usual batch, because each deletion cascades.
ERASED_ROWS = 50
TRIES = 5


@long_work()
def erase_player(player: Player, *, by: User, reason: str = "") -> None:
    """Remove the player under all of their ids. An account gets a new, blank player."""
    thread_ids = _erase_rows(player, by, reason)
    drop_cached(player.adventure_id)
    if markdown_files.get_folder(player.adventure_id).exists():
        for thread in Thread.objects.filter(pk__in=thread_ids, mind__is_narrator=False):
            markdown_files.update_mirror(thread)
    wal_checkpoint.truncate_wal_soon(player.adventure_id)


def _erase_rows(player: Player, by: User, reason: str) -> set[int]:
    """Start again whenever another erasure, or an undo's upkeep, has deleted a row first."""
    thread_ids: set[int] = set()
    for _ in range(TRIES):
        try:
            footprint = Footprint(player)
            thread_ids |= _erase_words(footprint)
            slots.add_to_earlier_slots(player)
            _erase_from_slots(player, by)
            thread_ids |= _finish(footprint, by, reason)
            purge.purge_abandoned_forks(player.adventure_id)
            return thread_ids
        except (IntegrityError, ObjectDoesNotExist) as error:
            if not is_vanished_row(error):
                raise
    raise Vanished


def _erase_from_slots(player: Player, by: User) -> None:
    for saved in slots.list_saved_players(player):
        _erase_rows(saved, by, "")
        markdown_files.remove_mirror(saved.adventure_id)


@atomic_with_retry
def _finish(footprint: Footprint, by: User, reason: str) -> set[int]:
    player, adventure = footprint.player, footprint.adventure
    row = Player.objects.filter(pk=player.pk)
    if not row.select_for_update():
        return set()
    # Erase what they said meanwhile. With their row locked, they can add nothing more.
    thread_ids = _erase_words(footprint) if footprint.get_turns().exists() else set()
    erasing_player.send(Player, player=player)
    footprint.get_chats().delete()
    footprint.get_threads().delete()
    for model in (Goal, Thought):
        model.objects.filter(character__adventure=adventure, audience=player.audience).delete()
    _unname_groups(footprint)
    purge.abandon_forks(adventure.pk)
    _erase_from_slots(player, by)  # Those that were saved meanwhile.
    if player.user_id:
        # An account has one player in an adventure, so the old one gives it up first.
        row.update(user=None)
        Player.objects.create(adventure=adventure, user_id=player.user_id, in_story=player.in_story)
    others = adventure.players.exclude(pk=player.pk).order_by("pk")
    if heir := others.filter(user=adventure.owner_id).first() or others.first():
        firing.hand_over(player, heir)
    row.delete()
    if player.user_id:
        events.recheck_sockets(player.user_id)
        announce_members(adventure)
    # A player token's sockets are its owner's.
    events.recheck_sockets(adventure.owner_id)
    bank.drop_caches(adventure.pk)
    if not player.saved_from_id:
        subject = f"#{player.pk}"
        audit.record(by, "erase player", adventure=adventure, subject=subject, reason=reason)
    return thread_ids


def _erase_words(footprint: Footprint) -> set[int]:
    """Erase the player's turns and all that came of them. Return the shared threads touched."""
    adventure = footprint.adventure
    _interrupt(Attempt.objects.filter(player=footprint.player))
    # From here on no prompt gets any of it, and a job that has read it can't store its result.
    roots = footprint.find_roots()
    _apply_in_batches(_forget, roots)
    doomed = roots | find_descendants(roots)
    _apply_in_batches(_forget, find_citing(doomed, echo=True) - doomed)

    redactor = Redactor(footprint, doomed)
    _interrupt(redactor.get_exposed_attempts())
    _cancel_unprompted_lines(adventure)
    doomed |= find_descendants(redactor.strike_replies())
    redactor.strike_records()
    # An outdated summary has lost its sources, so it may hold the player's words unnoticed.
    outdated = Summary.objects.filter(thread__in=redactor.thread_ids).exclude(COUNTS)
    doomed.update(outdated.values_list("provenance", flat=True))

    _apply_in_batches(_delete_derived, doomed)
    _erase_steps(footprint)
    _erase_turns(footprint)
    drop_snapshots(adventure.pk)
    prompt_records.prune_bundles(PromptBundle.objects.filter(conversation__adventure=adventure))
    with transaction.atomic():
        for thread in Thread.objects.filter(pk__in=redactor.thread_ids, conversation__isnull=False):
            jobs.enqueue(adventure.pk, upkeep.READ, thread.conversation_id)
            upkeep.summarize_soon(adventure.pk, thread.pk)
            if not thread.mind.is_narrator:
                upkeep.mend_soon(adventure.pk, thread.pk)
                upkeep.file_later(adventure.pk, thread.pk)
    return redactor.thread_ids


def _unname_groups(footprint: Footprint) -> None:
    """Take back the names that the player gave, and the ids of groups that were only theirs."""
    player = footprint.player
    # Where it isn't known who named a chat, any of its members may have.
    named = Q(named_by=player) | Q(named_by=None, group__members=player)
    for chat in GroupChat.objects.filter(named).distinct():
        chat.name = name_after(chat.characters.order_by("pk"))
        chat.save(update_fields=["name"])
    for group in player.groups.filter(chat=None):
        said = Turn.objects.filter(conversation__adventure=group.adventure_id, erased=False)
        if group.members.count() == 1 and not said.filter(audience=group.audience).exists():
            group.external_id = uuid4().hex
            group.save(update_fields=["external_id"])


def _apply_in_batches(change: Callable[[list[int]], None], ids: Iterable[int]) -> None:
    """Make a change a batch at a time, newest first, because rows point at older ones."""
    for batch in in_batches(sorted(ids, reverse=True), ERASED_ROWS):
        atomic_with_retry(change)(batch)


def _interrupt(among: QuerySet[Attempt]) -> None:
    """Fail replies that are being written from a prompt that may hold the player's words."""
    for attempt in among.filter(status=Attempt.Status.WRITING):
        attempts.fail(attempt, attempts.Interrupted())
        runner.stop_now(attempt.pk)


def _cancel_unprompted_lines(adventure: Adventure) -> None:
    """An unprompted line being written is stored only if `speaking_until` is still set."""
    speaking = Attention.objects.filter(player__adventure=adventure, speaking_until__isnull=False)
    speaking.update(speaking_until=None)


def _forget(provenance_ids: list[int]) -> None:
    provenance.set_forgotten(provenance_ids, True)


def _delete_derived(provenance_ids: list[int]) -> None:
    reports = list(
        Report.objects.filter(provenances__in=provenance_ids).values_list("pk", flat=True)
    )
    # Another's turn whose claim borrowed the player's words is read again without them.
    claims = Note.objects.filter(provenance__in=provenance_ids).exclude(kind="")
    Memory.objects.filter(pk__in=claims.values("memory"), valid=True).update(unread=True)
    Provenance.objects.filter(pk__in=provenance_ids).delete()
    Report.objects.filter(pk__in=reports, provenances=None).delete()


@atomic_with_retry
def _erase_steps(footprint: Footprint) -> None:
    adventure = footprint.adventure
    log.lock(adventure.story.pk)
    steps = Step.objects.filter(player=footprint.player)
    if (depth := steps.aggregate(first=Min("depth"))["first"]) is None:
        return
    steps.delete()
    replay_from(adventure, depth)
    # An undone step's snapshot is worked out again if it comes back.
    undone = Step.objects.filter(adventure=adventure, active=False, depth__gte=depth)
    undone.update(shared=get_shared(adventure, before_depth=depth).model_dump_json())


def _erase_turns(footprint: Footprint) -> None:
    """Delete the private ones. The rest leave tombstones, as parents of others' turns."""
    turns, chats = footprint.get_turns(), footprint.get_chats()
    for conversation in Conversation.objects.filter(pk__in=turns.values("conversation")):
        ids = turns.filter(conversation=conversation).values_list("pk", flat=True)
        erase = _delete_turns if chats.contains(conversation) else _leave_tombstones
        _apply_in_batches(partial(erase, conversation.pk), ids)


def _delete_turns(conversation_id: int, turn_ids: list[int]) -> None:
    conversation = log.lock(conversation_id)
    Conversation.objects.filter(pk=conversation.pk).update(head=None)
    # Off the path, so that a message that arrives meanwhile can start a new one.
    conversation.turns.filter(active=True).update(active=False)
    conversation.turns.filter(parent__in=turn_ids).update(parent=None)
    conversation.turns.filter(answers__in=turn_ids).update(answers=None)
    Turn.objects.filter(pk__in=turn_ids).delete()
    events.announce_change(conversation)


def _leave_tombstones(conversation_id: int, turn_ids: list[int]) -> None:
    conversation = log.lock(conversation_id)
    for model in (PromptRecord, Provenance, Remainder, Report, ScriptRun, Variable):
        model.objects.filter(turn__in=turn_ids).delete()
    Attempt.objects.filter(action__in=turn_ids).delete()
    words = ("text", "speaker", "addressee", "target", "ref", "request_key", "request_digest")
    Turn.objects.filter(pk__in=turn_ids).update(
        **dict.fromkeys(words, ""),
        emote=NEUTRAL,
        action=NO_ACTION,
        actions=[],
        erased=True,
        spare=False,
        revision=F("revision") + 1,
        player=None,
        audience=conversation.audience,
    )
    events.announce_change(conversation, turn_id=min(turn_ids))
