"""Hold memories that contain a watched word, in the transaction that creates or edits them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from uuid import UUID

from django.db import transaction

from accounts.models import User
from adventures import audit, report_holds
from adventures.models import Report, World
from memory.models import Memory
from moderation import report_queue
from personas.models.personas import split_lines
from prose.matching import Matcher

CACHED_LISTS = 64


@transaction.atomic
def set_watch_list(user: User, world: World, watch_list: str) -> None:
    """Change a world's list. It applies to memories that form or are reworded from now on."""
    world.watch_list = "\n".join(dict.fromkeys(split_lines(watch_list)))
    differing = World.objects.filter(pk=world.pk).exclude(watch_list=world.watch_list)
    if differing.update(watch_list=world.watch_list):
        audit.record(user, "change watch list", world=world, subject=world.name)


def screen_memories(adventure_id: UUID, memories: Sequence[Memory], watch_list: str) -> None:
    """Hold the memories that have a watched word, and release those edited to have none.

    Without a watch list, that takes no query.
    """
    reworded = {memory.provenance_id for memory in memories if memory.provenance.held}
    if reworded:
        _withdraw_watch_reports(reworded)
        _lift_rejections(reworded & {memory.provenance_id for memory in memories if memory.text})
    copies: dict[tuple[int | None, str], list[int]] = defaultdict(list)
    for memory in memories if watch_list else ():
        if memory.origin != Memory.Origin.GLIMPSED:
            copies[memory.turn_id, memory.text].append(memory.provenance_id)
    caught: set[int] = set()
    for (turn_id, text), provenance_ids in copies.items():
        if words := _get_matcher(watch_list).find(text):
            _file_watch_report(adventure_id, turn_id, text, words, provenance_ids)
            caught.update(provenance_ids)
    held = report_holds.follow_reports(reworded | caught) if reworded or caught else ()
    for memory in memories:
        if memory.provenance_id in held:
            memory.valid = False


def _withdraw_watch_reports(provenance_ids: set[int]) -> None:
    """Take old words out of the queue, so that approving them never releases new ones."""
    waiting = Report.objects.filter(kind=Report.Kind.WATCH_LIST, status=Report.Status.WAITING)
    for report in waiting.filter(provenances__in=provenance_ids).distinct():
        report.provenances.remove(*provenance_ids)
        if not report.provenances.exists():
            report.delete()


def _lift_rejections(provenance_ids: set[int]) -> None:
    """A rejection was of the old words. If a player had reported them, the new ones wait again."""
    rejected = Report.objects.filter(status=Report.Status.REJECTED)
    for report in rejected.filter(provenances__in=provenance_ids).distinct():
        ids = list(report.provenances.filter(pk__in=provenance_ids).values_list("pk", flat=True))
        if report.kind == Report.Kind.PLAYER and not report.turn_id:
            continue  # It came held in an archive, and only a moderator releases it.
        report_queue.undo_forgetting(report, ids)
        report.provenances.remove(*ids)
        if not report.turn_id and not report.provenances.exists():
            # With no turn and no memory, erasing its player could never find the words it keeps.
            report.delete()
        elif report.turn_id and report.kind == Report.Kind.PLAYER:
            again = report_queue.queue_turn(report.adventure_id, report.turn_id, ids)
            again.reason = again.reason or report.reason
            again.save()


def _file_watch_report(
    adventure_id: UUID, turn_id: int | None, text: str, words: set[str], provenance_ids: list[int]
) -> None:
    if turn_id is None and (approved := _find_approved_source(provenance_ids, words)):
        approved.provenances.add(*provenance_ids)
        return
    report = Report.objects.create(
        adventure_id=adventure_id,
        turn_id=turn_id,
        text=text,
        kind=Report.Kind.WATCH_LIST,
        words=sorted(words),
    )
    report.provenances.add(*provenance_ids)


def _find_approved_source(provenance_ids: list[int], words: set[str]) -> Report | None:
    """Return the approval that covers a retelling, so that a rumor isn't held at every hop."""
    approvals = Report.objects.filter(
        status=Report.Status.APPROVED,
        provenances__citations__derived__in=provenance_ids,
        # A retelling that someone has corrected is no longer what was approved.
        provenances__citations__derived__revision=1,
    )
    return next((report for report in approvals if words <= set(report.words)), None)


@lru_cache(maxsize=CACHED_LISTS)
def _get_matcher(watch_list: str) -> Matcher:
    return Matcher(split_lines(watch_list))
