"""A character's mood, and its trust in others. Both are derived, so undo takes them back."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, OuterRef, Q, QuerySet, Subquery, Sum, Window
from django.db.models.functions import Abs, Coalesce, RowNumber

from inference.prompts import Item, Section
from memory.gists import condense
from memory.models import Memory, Note
from memory.recent_history import phrase_memory
from personas import temperament
from personas.beliefs import changes
from personas.models import Character, Feeling
from personas.trust import feel
from prose.messages import gettext_noop
from prose.quoting import quote, quote_name
from turns import provenance
from turns.audience import EVERYONE
from turns.models import Player, Provenance
from turns.provenance import COUNTS, Citation

# Older shifts than these have faded from a mood.
MOOD_SHIFTS = 12
MOST_REASONS = 2
MOST_REGARDS = 4
REASON_TOKENS = 30
# A smaller shift of trust isn't worth giving as a reason.
LEAST_REASON = 0.03

_TRUST_WORDS = (
    (-0.5, "You deeply distrust {}."),
    (-0.15, "You are guarded with {}."),
    (0.15, ""),
    (0.5, "You are coming to trust {}."),
    (1.0, "You trust {}."),
)

_TRUST_LABELS = (
    (-0.5, gettext_noop("deeply distrusts you")),
    (-0.15, gettext_noop("is guarded with you")),
    (0.15, gettext_noop("has not made up their mind about you")),
    (0.5, gettext_noop("is coming to trust you")),
    (1.0, gettext_noop("trusts you")),
)


class Disposition(NamedTuple):
    mood: str = temperament.CALM
    spirits: float = 0.0
    trust: float = 0.0


class Reason(NamedTuple):
    text: str
    trust_shift: float
    is_hearsay: bool
    memory_id: int


class Regard(NamedTuple):
    """How far a character trusts someone, and the weightiest reasons."""

    trust: float = 0.0
    reasons: Sequence[Reason] = ()


# By the ids of a player and of a character, one of which is None, unless asked for otherwise.
Regards = dict[tuple[int | None, ...], Regard]


def get_feeling(
    character: Character, audiences: Collection[str], player: Player | None
) -> Disposition:
    """Return how a character feels, going only by what those audiences may know."""
    shifts = _get_shifts(character.pk, audiences)
    total = Subquery(_add_up_trust(shifts, player))
    stirring = shifts.exclude(mood="", cheer=0, trust_shift=0).filter(heeded=True)
    rows = stirring.order_by("-pk").values_list("mood", "spirits", "cheer", total)[:MOOD_SHIFTS]
    if not rows:
        return Disposition()
    mood, spirits = add_up_mood(row[:3] for row in list(rows)[::-1])
    return Disposition(mood, spirits, round(temperament.clamp(rows[0][3] or 0), 4))


def add_up_mood(shifts: Iterable[tuple[str, float | None, float]]) -> tuple[str, float]:
    """Return the mood and the spirits, from the mood, spirits and cheer of each shift in order."""
    mood, spirits = temperament.CALM, 0.0
    for set_mood, set_spirits, cheer in shifts:
        if set_mood:
            mood, spirits = set_mood, set_spirits or 0.0
        elif cheer:
            spirits = temperament.shift_spirits(spirits, cheer)
            mood = temperament.name_mood(spirits)
    return mood, spirits


def read_regards(shifts: QuerySet[Feeling], by: tuple[str, ...] = ("player", "toward")) -> Regards:
    """Add up the shifts for each value of the fields `by`, in one query."""
    parts = [F(name) for name in by]
    deeds = Note.objects.filter(COUNTS, memory=OuterRef("memory")).exclude(doer="")
    # Of equal weights, the newer is given.
    order = [F("memory__secret").asc(nulls_last=True), Abs("trust_shift").desc(), F("pk").desc()]
    rows = (
        shifts.exclude(trust_shift=0)
        .annotate(
            total=Window(Sum("trust_shift"), partition_by=parts),
            place=Window(RowNumber(), partition_by=parts, order_by=order),
            claim=Subquery(deeds.order_by(Abs("repute").desc()).values("text")[:1]),
            words=Coalesce("memory__gist", "memory__text"),
        )
        .filter(place__lte=MOST_REASONS)
        .order_by("place")
    )
    cause = ("memory", "memory__secret", "memory__mode", "memory__speaker", "memory__addressee")
    totals, reasons = {}, defaultdict(list)
    for row in rows.values_list(*by, "total", "trust_shift", "matter", "claim", "words", *cause):
        key, (total, shift, matter, claim, words, pk, secret, *said) = (
            row[: len(by)],
            row[len(by) :],
        )
        totals[key] = round(temperament.clamp(total), 4)
        if pk and not secret and abs(shift) >= LEAST_REASON:
            text = claim or (phrase_memory(*said, words).removeprefix("> ") if said[0] else words)
            reasons[key].append(Reason(condense(text, REASON_TOKENS), shift, bool(matter), pk))
    return {key: Regard(total, reasons[key]) for key, total in totals.items()}


def read_regards_here(
    character: Character, audiences: Collection[str], player: Player, company: Sequence[Character]
) -> Regards:
    """Return what a character thinks of the player, and of those who are with it."""
    shifts = _get_shifts(character.pk, audiences)
    return read_regards(shifts.filter(Q(player=player) | Q(toward__in=company)))


def describe_regards(regards: Regards, player: Player, company: Sequence[Character]) -> Section:
    """Tell a character why it feels as it does about the player, and how about the others."""
    people: dict[tuple[int | None, ...], str] = {(None, each.pk): str(each) for each in company}
    people[player.pk, None] = str(player)
    strongest = sorted(regards, key=lambda key: (key[0] is None, -abs(regards[key].trust)))
    items = []
    for key in strongest[:MOST_REGARDS]:
        regard, name = regards[key], quote_name(people[key])
        if not key[0] and (words := describe_trust(regard.trust, name)):
            items.append(Item(words, "Trust"))
        for reason in regard.reasons[: MOST_REASONS if key[0] else 1]:
            text = (
                f"You think {'better' if reason.trust_shift > 0 else 'worse'} of {name} for "
                f"{'what you heard' if reason.is_hearsay else 'this'}: {quote(reason.text)}"
            )
            # With its memory, a reply that repeats it is known to rest on that.
            items.append(Item(text, "Reason", memory_id=reason.memory_id))
    return Section("regards", gettext_noop("What they think of people"), items)


def describe_trust(trust: float, name: str) -> str:
    return next(words for most, words in _TRUST_WORDS if trust <= most).format(name)


def react(
    character: Character,
    memory: Memory,
    warmth: float,
    *,
    audiences: Collection[str],
    player: Player,
) -> None:
    """Let a turn just stored move the character's mood, and a player's words its trust too.

    For those it is a first guess, whose place the turn's reading takes.
    """
    citation = Citation(memory.provenance_id, memory.provenance.revision)
    if not warmth or not (derived := provenance.derive(character.adventure_id, [citation])):
        return
    is_players, audience = bool(memory.player_id), memory.thread.audience
    felt = feel(character.persona, temperament.magnify(warmth) if is_players else warmth)
    shift = Feeling(
        character=character, provenance=derived, audience=audience, player=player, cheer=felt
    )
    if is_players:
        # Trust that was earned in private has no bearing on a shift that others may see.
        known = _get_shifts(character.pk, {EVERYONE, audience}.intersection(audiences))
        before = temperament.clamp(sum(_add_up_trust(known, player)))
        shift.memory, shift.felt = memory, felt
        shift.trust_shift = temperament.shift_trust(before, felt)
    shift.save()
    changes.announce_trust(character.adventure_id, [shift])


@transaction.atomic
def set_feeling(
    character: Character, player: Player, *, audience: str, mood: str | None, trust: float | None
) -> None:
    """Set mood or trust by hand. Play moves them on from there."""
    total = sum(_add_up_trust(_get_shifts(character.pk, (EVERYONE, player.audience)), player))
    shift = Feeling.objects.create(
        character=character,
        provenance=Provenance.objects.create(adventure_id=character.adventure_id),
        audience=audience,
        player=player,
        trust_shift=0 if trust is None else trust - total,
        trust_set=trust,
        spirits=temperament.rate_mood(mood) if mood else None,
        mood=mood or "",
    )
    changes.announce_trust(character.adventure_id, [shift])


def _add_up_trust(shifts: QuerySet[Feeling], player: Player | None) -> QuerySet[Feeling, float]:
    toward = shifts.filter(player=player, player__isnull=False).order_by().values("player")
    return toward.annotate(total=Sum("trust_shift")).values_list("total", flat=True)


def _get_shifts(character_id: int, audiences: Collection[str]) -> QuerySet[Feeling]:
    return Feeling.objects.filter(COUNTS, character=character_id, audience__in=audiences)


class CastEntry(NamedTuple):
    mood: str
    trust: str
    portrait_version: str | None


def read_cast_entries(player: Player) -> dict[int, CastEntry]:
    """Return each character's mood, trust and portrait for this player, by id, in two queries."""
    shifts = _get_known_shifts(player)
    own = shifts.filter(character=OuterRef("pk"), player=player)
    total = own.values("character").annotate(total=Sum("trust_shift")).values("total")
    rows = Character.objects.filter(adventure=player.adventure_id).values_list(
        "pk", Subquery(total), "persona__portrait__version"
    )
    newest = Window(RowNumber(), partition_by="character", order_by="-pk")
    stirring = shifts.exclude(mood="", cheer=0, trust_shift=0).filter(heeded=True)
    latest = stirring.annotate(place=newest).filter(place__lte=MOOD_SHIFTS).order_by("pk")
    moods = defaultdict(list)
    for pk, mood, spirits, cheer in latest.values_list("character", "mood", "spirits", "cheer"):
        moods[pk].append((mood, spirits, cheer))
    return {
        pk: CastEntry(add_up_mood(moods[pk])[0], _word_trust(total or 0), version)
        for pk, total, version in rows
    }


def read_cast_reasons(player: Player) -> dict[int | None, Sequence[Reason]]:
    """Return by its id why each character feels as it does about this player."""
    regards = read_regards(_get_known_shifts(player).filter(player=player), by=("character",))
    return {pk: regard.reasons for (pk,), regard in regards.items()}


def _get_known_shifts(player: Player) -> QuerySet[Feeling]:
    return Feeling.objects.filter(
        COUNTS, character__adventure=player.adventure_id, audience__in=(EVERYONE, player.audience)
    )


def _word_trust(trust: float) -> str:
    return next(
        words for most, words in _TRUST_LABELS if round(temperament.clamp(trust), 4) <= most
    )
