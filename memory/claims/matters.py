"""Give each claim a matter and a side, so that those which agree or conflict can be found.

Claims on one matter agree if they are on the same side of it. That is settled once, for every mind.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from heapq import nlargest
from operator import or_
from typing import Any, Self
from uuid import UUID

from django.db.models import BigIntegerField, Case, Max, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, NullIf

from memory.claims.checks import is_quoted
from memory.claims.claim import Claim, name_topic
from memory.claims.heard import PASSED_ON, UNREAD
from memory.claims.people import find_named
from memory.classifier.denials import Wording, is_denying_word, read_wording
from memory.classifier.labels import measure_likeness
from memory.models import ClaimKind, Memory, Mind, Note, Thread
from memory.notebooks.storage import NoteSource
from memory.recall.terms import find_keywords, stem
from prose.names import fold_name
from prose.posts import Kind, split_post
from prose.words import rate_rarity
from turns.audience import EVERYONE, for_player
from turns.models import Turn
from turns.provenance import COUNTS

# Of all minds together. A denial of something older is a matter of its own.
SEARCHED_NOTES = 5_000
CANDIDATES = 100
MOST_LOOKUP_TERMS = 40
TERMS_PER_CLAIM = 3
MOST_COMPARED = 3
# Of the shorter sentence's terms, the share that makes it a repeat of the other, the share that
# makes it a denial, and the share from which the embedder is asked.
AGREEING_WORDS = 0.8
DENYING_WORDS = 0.6
SOME_WORDS = 0.4
SAME_MEANING = 0.85
# A single word in common must be this rare.
TELLING_RARITY = 0.5

_STATEMENTS = (ClaimKind.FACT, ClaimKind.SECRET, ClaimKind.EVENT)


@dataclass(frozen=True)
class Statement:
    text: str
    # The names of those whom it may be about.
    names: Collection[str]
    # Whom "I" stands for, or in a model's sentence who may be named only as its teller.
    speaker: str = ""
    is_quotation: bool = False
    matter: str = ""
    against: bool = False
    newsworthiness: float = 0
    # Off if it is undone, forgotten or too private. Then it gives a new claim only its matter.
    is_known: bool = True

    @cached_property
    def keywords(self) -> list[str]:
        """What it says, apart from whom it names and whether it denies it."""
        names = {word for name in self.names for word in find_keywords(name)}
        return [w for w in find_keywords(self.text) if w not in names and not is_denying_word(w)]

    @cached_property
    def terms(self) -> dict[str, float]:
        return {stem(word): rate_rarity(word) for word in self.keywords}

    @cached_property
    def wording(self) -> Wording:
        return read_wording(self.text)

    @cached_property
    def people(self) -> set[str]:
        named = find_named(self.text, self.names)
        if not self.is_quotation:
            return named - {self.speaker}
        return named | {self.speaker} if self.wording.is_about_speaker else named

    def share_terms(self, other: Self) -> float:
        shared = self.terms.keys() & other.terms.keys()
        if len(shared) == 1 and self.terms[min(shared)] < TELLING_RARITY:
            return 0
        return len(shared) / max(1, min(len(self.terms), len(other.terms)))

    def contradicts(self, other: Self) -> bool:
        return self.wording.is_denial != other.wording.is_denial

    def is_on_same_matter(self, other: Self) -> bool:
        fewer, more = sorted([self.people, other.people], key=len)
        if not fewer <= more or bool(fewer) != bool(more):
            return False
        is_denial = self.contradicts(other)
        # Each may name someone who isn't in the cast.
        is_apart = self._find_rare_apart(other) and other._find_rare_apart(self)
        if is_apart and not (is_denial and fewer):
            return False
        shorter, longer = sorted([len(self.terms), len(other.terms)])
        # A sentence that says much more than another is no repeat of it.
        is_repeat = self.share_terms(other) >= AGREEING_WORDS and longer <= 2 * shorter
        if is_repeat or (is_denial and self.share_terms(other) >= DENYING_WORDS):
            return True
        return measure_likeness(" ".join(self.keywords), " ".join(other.keywords)) >= SAME_MEANING

    def _find_rare_apart(self, other: Self) -> set[str]:
        # In a script without spaces, any two characters in a row make a rare term.
        rare = {term for term, rarity in self.terms.items() if rarity == 1 and len(term) > 2}
        return rare - other.terms.keys()


def find_match(statement: Statement, earlier: Sequence[Statement]) -> Statement | None:
    """Return it on the matter and side that an earlier statement implies, if any does.

    It is known, and has newsworthiness, only if a statement on that matter is known.
    """
    alike = (each for each in earlier if statement.share_terms(each) >= SOME_WORDS)
    for other in nlargest(MOST_COMPARED, alike, key=statement.share_terms):
        if statement.is_on_same_matter(other):
            against = other.against != statement.contradicts(other)
            known = [e for e in (other, *earlier) if e.is_known and e.matter == other.matter]
            return replace(
                statement,
                matter=other.matter,
                against=against,
                newsworthiness=known[0].newsworthiness if known else 0,
                is_known=bool(known),
            )
    return None


def name_characters(adventure_id: UUID) -> dict[int, str]:
    """Return the name of each character by its mind."""
    minds = Mind.objects.filter(adventure=adventure_id, character__isnull=False)
    return dict(minds.values_list("pk", "character__persona__name"))


def place_claims(claims: Sequence[Claim], cast_names: Iterable[str]) -> list[Claim]:
    """Return the claims with their matters, less those that only might have denied something."""
    if not claims:
        return []
    sources = [claim.source for claim in claims]
    names = {*cast_names, *(each.player_name for each in sources if each.turn__player)}
    statements = [_state(claim, names) for claim in claims]
    audiences = {EVERYONE, sources[0].thread__audience}
    private = {for_player(each.turn__player) for each in sources if each.turn__player}
    earlier = list_earlier(sources[0].mind__adventure, audiences, statements, names, private)
    placed = []
    for claim, statement in zip(claims, statements, strict=True):
        match = _find_place(claim, statement, earlier)
        if claim.only_if_it_denies and not (match and match.against and match.is_known):
            continue
        found = match or replace(statement, matter=name_topic("on", _name(statement)))
        against = found.against != bool(claim.untrue)
        newsworthiness = max(claim.newsworthiness, found.newsworthiness * against)
        earlier.insert(0, replace(found, newsworthiness=newsworthiness, is_known=True))
        placed.append(
            replace(
                claim,
                matter=found.matter,
                against=against,
                told=_is_told(claim, names),
                newsworthiness=newsworthiness,
            )
        )
    return placed


def list_earlier(
    adventure_id: UUID,
    audiences: Collection[str],
    statements: Sequence[Statement],
    names: Collection[str],
    private: Collection[str] = (),
) -> list[Statement]:
    """Return, newest first, the claims and rumors of these audiences that share a telling term.

    Undone ones come too, since a redo may bring them back, and so do those of the `private`
    audiences. Neither are known.
    """
    rarest = (nlargest(TERMS_PER_CLAIM, s.terms, key=s.terms.__getitem__) for s in statements)
    terms = list(dict.fromkeys(term for each in rarest for term in each))[:MOST_LOOKUP_TERMS]
    if not terms:
        return []
    all_threads = Thread.objects.filter(mind__adventure=adventure_id)
    threads = all_threads.filter(audience__in={*audiences, *private})
    # Asked for those with no conversation, SQLite would walk that index through every adventure.
    heard = Memory.objects.filter(thread__in=threads.exclude(conversation__isnull=False))
    newest = Note.objects.filter(thread__in=threads).order_by("-pk").values("pk")
    oldest_searched = Subquery(newest[SEARCHED_NOTES : SEARCHED_NOTES + 1], BigIntegerField())
    notes = Note.objects.filter(
        Q(pk__gt=Coalesce(oldest_searched, 0)),
        reduce(or_, (Q(terms__contains=f" {term} ") for term in terms)),
        Q(thread__in=threads) | Q(memory__in=heard.values("rumor__first_hand")),
        thread__in=all_threads,
        kind__in=_STATEMENTS,
    ).exclude(matter="")
    is_open = Q(thread__audience__in=audiences)
    is_rumored = Q(memory__in=heard.filter(COUNTS, is_open).values("rumor__first_hand"))
    speaker = Coalesce(NullIf("memory__turn__speaker", Value("")), "memory__speaker")
    columns = ("text", "words", "by_model", "about", speaker, "matter", "against", "newsworthiness")
    rows = _list_latest(notes.values_list(*columns), COUNTS & (is_open | is_rumored))
    found = [
        Statement(text, names, _find_teller(who, about), False, matter, against, talk, known)
        if by_model
        else Statement(words.strip("*"), names, who, True, matter, against, talk, known)
        for text, words, by_model, about, who, matter, against, talk, known in rows
    ]
    lines = heard.filter(rumor__claims=[]).values_list("text", "rumor__matter", "rumor__against")
    return found + [
        Statement(text, names, "", False, on or name_topic(UNREAD, text), against, PASSED_ON, known)
        for text, on, against, known in _list_latest(lines, COUNTS & is_open)
    ]


def _list_latest(rows: QuerySet[Any, Any], is_known: Q) -> list[tuple[Any, ...]]:
    """Return the newest distinct rows, each followed by whether any copy of it is known."""
    distinct = rows.annotate(last=Max("pk"), known=Max(Case(When(is_known, then=1), default=0)))
    return [(*row, bool(known)) for *row, _, known in distinct.order_by("-last")[:CANDIDATES]]


def _state(claim: Claim, names: Collection[str]) -> Statement:
    speaker = claim.source.turn__speaker
    if claim.untrue:
        return Statement(claim.untrue, names)
    if claim.text:
        return Statement(claim.text, names, _find_teller(speaker, claim.about))
    return Statement(claim.words.strip("*"), names, speaker, is_quotation=True)


def _find_teller(speaker: str, about: str) -> str:
    return "" if fold_name(speaker) == fold_name(about) else speaker


def _name(statement: Statement) -> str:
    """The same words from another mouth may be about someone else."""
    return f"{statement.speaker} {statement.text}"


def _find_place(claim: Claim, statement: Statement, earlier: list[Statement]) -> Statement | None:
    if (other := claim.denies or claim.confirms) and other.matter:
        against = other.against != bool(claim.denies)
        talk = other.newsworthiness
        return replace(statement, matter=other.matter, against=against, newsworthiness=talk)
    # "I no longer live there" outdates a fact, and doesn't call it a lie.
    if claim.kind not in _STATEMENTS or (claim.replaces and not claim.untrue):
        return None
    match = find_match(statement, earlier)
    return None if claim.topic and not claim.untrue and match and match.against else match


def _is_told(claim: Claim, names: Collection[str]) -> bool:
    """Say whether the witnesses have only somebody's word for it."""
    source: NoteSource = claim.source
    if source.mode == Turn.Mode.OBSERVED and source.turn__speaker not in names:
        return False  # The game itself reports it.
    if claim.doer and source.is_called(claim.doer) and claim.trust:
        return False  # An insult or a threat is done in the saying.
    parts = split_post(source.text, is_prose=source.is_prose)
    is_shown = any(is_quoted(claim.words, p.text) for p in parts if p.kind == Kind.ACTION)
    return not is_shown and any(part.kind == Kind.SPEECH for part in parts)
