"""List a mind's notebook lines and summaries for display, each with its source turns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Max, Q, QuerySet

from memory.models import Mind, Note, Notebook, Summary
from memory.notebooks.selectors import get_open_notes, keep_current
from memory.scope import Scope
from moderation.inspection import Inspection
from turns.audience import find_group_id, for_player
from turns.database import in_batches
from turns.models import Group, Player, Source
from turns.players import get_audiences
from turns.provenance import COUNTS

GROUP_NOTES = "Group notes"
SUGGESTED_SUBJECTS = 12


@dataclass(frozen=True)
class Line:
    id: int
    text: str
    kind: str
    audience: str
    turn_ids: Sequence[int] = ()
    memory_id: int | None = None
    weight: float | None = None
    flags: Sequence[str] = ()


def list_noted_players_and_groups(
    inspection: Inspection, mind: Mind
) -> tuple[list[Player], list[Group]]:
    """Return the players of whom a mind has most lately made notes, and some of its groups."""
    notes = Note.objects.filter(thread__mind=mind, player__isnull=False)
    latest = notes.values_list("player").annotate(latest=Max("pk")).order_by("-latest")
    ids = [player_id for player_id, _ in latest[:SUGGESTED_SUBJECTS]]
    players = inspection.get_players().in_bulk(ids)
    audiences = mind.threads.order_by("-pk").values_list("audience", flat=True)
    group_ids = list(filter(None, map(find_group_id, audiences)))[:SUGGESTED_SUBJECTS]
    may_read = inspection.viewer.may_read
    return (
        [players[pk] for pk in ids if may_read(for_player(pk))],
        [group for group in Group.objects.filter(pk__in=group_ids) if may_read(group.audience)],
    )


def get_notes(
    mind: Mind, *, player: Player | None = None, group: Group | None = None, forgotten: bool = False
) -> QuerySet[Note]:
    """Return what a mind has noted in a group, or else of a player. Shelved lines come last."""
    if group:
        notes = Note.objects.filter(thread__mind=mind, thread__audience=group.audience)
        struck_out = notes.filter(provenance__forgotten=True, provenance__withdrawn=False)
        notes = struck_out if forgotten else keep_current(notes)
    elif player:
        notes = get_open_notes(Scope.alone_with(mind, player), player.pk, forgotten=forgotten)
    else:
        notes = Note.objects.none()
    return notes.select_related("thread", "memory").order_by("shelved", "-pk")


def describe_notes(
    inspection: Inspection, notes: Sequence[Note], *, by_player: bool = False
) -> list[Line]:
    """Each line's kind is its notebook, or `by_player` the profile that it belongs to."""
    cited = find_cited_turns(note.provenance_id for note in notes)

    def name_kind(note: Note) -> str:
        if not by_player:
            return Notebook(note.notebook).label
        if note.player_id is None:
            return GROUP_NOTES
        return f"Profile of {inspection.name_audience(for_player(note.player_id))}"

    return [
        Line(
            note.pk,
            inspection.reveal(note.text, secret=note.secret),
            name_kind(note),
            inspection.name_audience(note.thread.audience),
            cited[note.provenance_id] or list(filter(None, [note.memory.turn_id])),
            note.memory_id,
            flags=list_flags(asked=note.asked, shelved=note.shelved, secret=note.secret),
        )
        for note in notes
    ]


def get_summaries(
    inspection: Inspection, mind: Mind, player: Player | None = None
) -> QuerySet[Summary]:
    """Return the valid or pinned summaries, the latest and widest first."""
    summaries = (
        inspection.get_summaries()
        .filter(COUNTS | Q(pinned=True), thread__mind=mind)
        .exclude(text="")
    )
    if player:
        summaries = summaries.filter(thread__audience__in=get_audiences(player))
    summaries = summaries.select_related("thread", "provenance")
    return summaries.order_by("-thread", "-start", "-level", "-pk")


def describe_summaries(inspection: Inspection, summaries: Sequence[Summary]) -> list[Line]:
    cited = find_cited_turns(summary.provenance_id for summary in summaries)
    return [
        Line(
            summary.pk,
            summary.text,
            summary.block.title,
            inspection.name_audience(summary.thread.audience),
            cited[summary.provenance_id],
            flags=list_flags(pinned=summary.pinned, outdated=not summary.provenance.counts),
        )
        for summary in summaries
    ]


def find_cited_turns(provenance_ids: Iterable[int]) -> defaultdict[int, list[int]]:
    """Return for each derived row the turns that it cites directly, oldest first."""
    turn_ids = defaultdict(list)
    for batch in in_batches(provenance_ids):
        sources = Source.objects.filter(derived__in=batch).values_list("derived", "cited__turn")
        for derived_id, turn_id in sources.distinct().order_by("cited__turn"):
            if turn_id:
                turn_ids[derived_id].append(turn_id)
    return turn_ids


def list_flags(**flags: bool) -> list[str]:
    return [name for name, is_set in flags.items() if is_set]
