"""Note which names each claim uses, and tell from many such uses which are really names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache, reduce
from hashlib import blake2b
from operator import or_
from typing import NamedTuple, Protocol, TypeVar

from memory.models import ClaimKind, Mention, Note, Thread
from memory.models.mentions import KEY_LENGTH
from memory.recall.terms import find_terms
from prose.proper_names import (
    LONGEST_NAME,
    Candidate,
    Clue,
    find_candidates,
    is_name,
    list_short_forms,
)

MOST_NAMES = 8
CACHED_NAMES = 4_096


class Use(NamedTuple):
    key: str
    name: str
    clues: Clue


class Sighting(Protocol):
    """One use of a name in one memory."""

    @property
    def key(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def clues(self) -> int: ...
    @property
    def memory_id(self) -> int: ...


S = TypeVar("S", bound=Sighting)


@lru_cache(maxsize=CACHED_NAMES)
def spell_name(name: str) -> str:
    """Return the name's search terms, which its inflected forms share."""
    return " ".join(find_terms(name))


def make_key(name: str) -> str:
    """Return a digest, so that what is stored under a secret name doesn't give it away."""
    return blake2b(spell_name(name).encode(), digest_size=KEY_LENGTH // 2).hexdigest()


def list_keys(names: Iterable[str]) -> set[str]:
    """Return the keys of these names and of their short forms."""
    return {make_key(form) for name in names for form in (name, *list_short_forms(name))}


def list_uses(candidates: Iterable[Candidate]) -> list[Use]:
    """Return each name once with all of its clues, and with none each of its short forms."""
    uses: dict[str, Use] = {}
    for name, clues, _ in candidates:
        forms = [(name, clues), *((form, Clue(0)) for form in list_short_forms(name))]
        for form, found in forms:
            if spell_name(form) and len(form) <= LONGEST_NAME:
                use = uses.setdefault(key := make_key(form), Use(key, form, found))
                uses[key] = use._replace(clues=use.clues | found)
    return list(uses.values())


def record_mentions(notes: Sequence[Note]) -> None:
    """Store the names that new claims use. It takes no query if there are none."""
    read = cache(_read_claim)
    uses = [
        (note, use)
        for note in notes
        if note.kind
        for use in read(note.text if note.by_model else note.words, _find_subject(note))
    ]
    if not uses:
        return
    threads = Thread.objects.filter(pk__in={note.thread_id for note, _ in uses})
    minds = dict(threads.values_list("pk", "mind"))
    Mention.objects.bulk_create(
        Mention(
            mind_id=minds[note.thread_id],
            note=note,
            term=spell_name(use.name).split()[0][:LONGEST_NAME],
            **use._asdict(),
        )
        for note, use in uses
    )


def group_by_name(sightings: Iterable[S], *, least_turns: int) -> dict[str, list[S]]:
    """Return the sightings of each name that recurs, under its commonest spelling.

    "Captain Reyes" goes under "Reyes" once that has been used alone.
    """
    by_key: dict[str, list[S]] = defaultdict(list)
    for each in sightings:
        by_key[each.key].append(each)
    named = {}
    for key, found in by_key.items():
        turns = len({each.memory_id for each in found})
        if turns >= least_turns and (whole := [each for each in found if each.clues]):
            spellings = Counter(each.name for each in whole)
            name = min(spellings, key=lambda each: (-spellings[each], len(each), each))
            if is_name(name, Clue(reduce(or_, (each.clues for each in whole))), turns=turns):
                named[key] = name
    return {
        name: by_key[key]
        for key, name in named.items()
        if not (list_keys([name]) - {key}) & named.keys()
    }


def _find_subject(note: Note) -> str:
    """With no model a claim's `about` is its speaker, whom only a fact is sure to tell of."""
    return (
        note.about if note.by_model or (note.kind == ClaimKind.FACT and not note.player_id) else ""
    )


def _read_claim(text: str, about: str) -> list[Use]:
    subject = [Candidate(about, Clue.ABOUT)] if about.strip() else []
    return list_uses([*subject, *find_candidates(text)])[:MOST_NAMES]
