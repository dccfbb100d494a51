"""The functions of 0.1.0's notebooks and gossip that claims have replaced, on top of claims."""

from collections.abc import Iterable, Sequence
from uuid import UUID

import regex
from django.db.models import QuerySet

from memory.claims.by_classifier import read_with_classifier
from memory.claims.checks import check_sources, is_quoted
from memory.claims.claim import Claim
from memory.classifier.labels import FORGETTING, MAY_TELL, TELLING, Label, label_post, rate_post
from memory.models import ClaimKind, Memory, Notebook, SortMark, Thread
from memory.notebooks.filing import get_witnessed
from memory.notebooks.sorting import draft_claims
from memory.notebooks.storage import Draft, NoteSource, write_notes
from memory.recall.terms import find_terms
from personas.gossip.promises import LIKELY
from personas.models import Persona
from prose.words import split_words

LEAST_SHARE_KEPT = 0.6

_NAME_OR_NUMBER = regex.compile(r"(?<=[\p{L},;] )\p{Lu}\p{Ll}+|\d+")
_DENIAL = regex.compile(r"(?i)\b(?:not|never|no|nobody|nothing|cannot|den(?:y|ie[sd]))\b|n['’]t\b")


def draft_stretch(adventure_id: UUID, stretch: Sequence[NoteSource]) -> list[Draft]:
    return _draft(stretch)


def draft_recent(latest: Sequence[NoteSource]) -> list[Draft]:
    return [draft for draft in _draft(latest) if draft.notebook == Notebook.RECENT]


def _draft(turns: Sequence[NoteSource]) -> list[Draft]:
    claims = [claim for turn in turns for claim in read_with_classifier(turn)]
    return draft_claims(claims, [[turn] for turn in turns], {}, {})


def borrows(line: str, source: NoteSource, stretch: Sequence[NoteSource]) -> bool:
    claim = check_sources(Claim(ClaimKind.EVENT, source, source.text, line), stretch, [])
    return bool(claim and claim.borrowed_turns)


def is_new_statement(fact: str, source: NoteSource, known: str) -> bool:
    is_stated = any(claim.is_lasting for claim in read_with_classifier(source))
    return is_stated and not is_quoted(fact, known)


def get_unsorted(thread: Thread, mark: SortMark | None = None) -> QuerySet[Memory]:
    return get_witnessed(thread).filter(unread=True).order_by("version", "position")


def lock_notebooks(thread: Thread) -> SortMark:
    locked = Thread.objects.select_for_update().get(pk=thread.pk)
    return SortMark(thread=locked, version=locked.version)


def renew_recent(thread: Thread, drafts: Sequence[Draft] = ()) -> None:
    write_notes(thread.mind.adventure_id, drafts)


def asks_to_forget(text: str) -> bool:
    return rate_post(text, *FORGETTING) >= LIKELY


def is_news(text: str, names: Iterable[str] = ()) -> bool:
    return bool(drop_chatter(text))


def drop_chatter(text: str) -> str:
    sentences = label_post(text, looking_for=TELLING)
    return " ".join(each.text for each in sentences if each.chance(*TELLING) >= MAY_TELL)


def list_other_words(text: str) -> list[str]:
    return split_words(drop_chatter(text))


def drop_requests(text: str) -> str:
    sentences = label_post(text, looking_for=[Label.HUSH])
    return " ".join(each.text for each in sentences if each.chance(Label.HUSH) < LIKELY)


def retell(adventure_id: UUID, teller: Persona, account: str, *, first_hand: Memory) -> str | None:
    """Return the turn in a model's words, if a model has read it."""
    claims = first_hand.notes.filter(by_model=True, provenance__withdrawn=False).exclude(kind="")
    return " ".join(claim.text for claim in claims.order_by("pk")) or None


def is_faithful(retelling: str, news: str, *, speaker: str) -> bool:
    """Say whether it keeps each name and number, any denial, and most of the rest."""
    said, terms = set(find_terms(retelling)), set(find_terms(news))
    names = set(find_terms(" ".join([speaker, *_NAME_OR_NUMBER.findall(news)])))
    keeps_denial = not _DENIAL.search(news) or bool(_DENIAL.search(retelling))
    return names <= said and len(terms & said) >= LEAST_SHARE_KEPT * len(terms) and keeps_denial
