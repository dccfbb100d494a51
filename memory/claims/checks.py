"""Check where a model's claim comes from, in any language. What it means is the model's affair."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import regex

from memory.claims.claim import Claim
from memory.claims.people import find_bearer
from memory.models import ClaimKind, Note
from memory.notebooks.storage import NoteSource
from memory.recall.terms import find_keywords, find_terms, stem
from prose.words import rate_rarity, split_words

Holder = TypeVar("Holder", NoteSource, Note)

NEARLY_RARE = 0.9

_ELLIPSIS = regex.compile(r"\.\.\.|…")


def check_sources(
    claim: Claim, turns: Sequence[NoteSource], earlier: Sequence[Note]
) -> Claim | None:
    """Return the claim with all that it borrows from, or None if its turn doesn't bear it out."""
    source = claim.source
    if not is_quoted(claim.words, source.text):
        return None
    speakers = {turn.turn__speaker for turn in turns}
    speakers |= {turn.player_name for turn in turns if turn.turn__player}
    claim = replace(claim, about=find_bearer(claim.about, speakers) or claim.about)
    subjects = {turn.turn__player for turn in turns if turn.is_players_name(claim.about)}
    if claim.is_lasting and subjects and source.player_id not in subjects:
        return None
    if claim.replaces and not _may_replace(source, claim.replaces):
        claim = replace(claim, replaces=None)

    # Another player's name is cited like any word, so that erasing them takes it.
    own = [source.text, source.turn__speaker, source.addressee, source.player_name]
    own += [turn.turn__speaker for turn in turns if not turn.player_id]
    foreign = _find_terms(f"{claim.text} {claim.about} {claim.doer}", rarer_than=0)
    # Situations are meant to have other words, so only a rare one is taken as borrowed.
    foreign |= _find_terms(" ".join(claim.situations), rarer_than=NEARLY_RARE)
    foreign -= set(find_terms(" ".join(own)))
    # An earlier turn is tried first, because a later one is likelier to be undone.
    before = [turn for turn in turns if turn.id < source.id][::-1]
    after = [turn for turn in turns if turn.id > source.id]
    borrowed_turns = _take_holders(foreign, before)
    borrowed_claims = _take_holders(foreign, earlier)
    borrowed_turns += _take_holders(foreign, after)
    return replace(claim, borrowed_turns=borrowed_turns, borrowed_claims=borrowed_claims)


def is_quoted(words: str, text: str) -> bool:
    """Say whether the text has these words in a row, whatever their case and punctuation."""
    pieces = [_join_words(piece) for piece in _ELLIPSIS.split(words) if split_words(piece)]
    whole = _join_words(text)
    return bool(pieces) and all(piece in whole for piece in pieces)


def _join_words(text: str) -> str:
    return f" {' '.join(split_words(text))} "


def _may_replace(source: NoteSource, note: Note) -> bool:
    """Only a player's own words change a fact about them."""
    is_fact = note.kind not in (ClaimKind.EVENT, ClaimKind.PROMISE, ClaimKind.QUESTION)
    return not is_fact or note.player_id in (None, source.player_id)


def _find_terms(text: str, *, rarer_than: float) -> set[str]:
    return {stem(word) for word in find_keywords(text) if rate_rarity(word) > rarer_than}


def _take_holders(terms: set[str], candidates: Sequence[Holder]) -> list[Holder]:
    """Return the first candidate to hold each term, and take those terms out of the set."""
    holders = []
    for candidate in candidates:
        speaker = candidate.turn__speaker if isinstance(candidate, NoteSource) else ""
        if held := terms.intersection(find_terms(f"{speaker} {candidate.text}")):
            holders.append(candidate)
            terms -= held
    return holders
