"""What a reading finds, before each witness files it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

from memory.models import ClaimKind, Note
from memory.notebooks.storage import NoteSource
from prose.words import split_words

DIGEST_BYTES = 6


@dataclass(frozen=True)
class Claim:
    kind: ClaimKind
    # The turn, and the words of it that the claim rests on.
    source: NoteSource
    words: str
    # One sentence that stands alone. Without a model there is none, and the words are quoted.
    text: str = ""
    about: str = ""
    # One of those things that a person has only one of, such as a home.
    topic: str = ""
    # From 0 to 1.
    newsworthiness: float = 0
    situations: Sequence[str] = ()
    # An earlier claim that this one outdates or settles.
    replaces: Note | None = None
    # An earlier claim that can't be true along with it, or else in words what it says is untrue.
    denies: Note | None = None
    untrue: str = ""
    confirms: Note | None = None
    # The classifier found nothing in it but, perhaps, a denial.
    only_if_it_denies: bool = False
    # As in a `Note`. `place_claims` sets these three.
    told: bool = False
    matter: str = ""
    against: bool = False
    # Whose deed it is, and from -1 to 1 how it strikes an onlooker or one who hears of it.
    doer: str = ""
    repute: float = 0
    # From -1 to 1 and by their minds, what it does to the witnesses whom it touches personally.
    trust: Mapping[int, float] = field(default_factory=dict, compare=False)
    mood: Mapping[int, float] = field(default_factory=dict, compare=False)
    # The other turns and the earlier claims whose words it uses.
    borrowed_turns: Sequence[NoteSource] = ()
    borrowed_claims: Sequence[Note] = ()

    @property
    def is_lasting(self) -> bool:
        return self.kind in (ClaimKind.FACT, ClaimKind.SECRET)

    @property
    def is_about_speaker(self) -> bool:
        return self.source.is_called(self.about)


def name_topic(kind: str, words: str) -> str:
    """Return a topic that only the same words share, so that a repeat replaces the first."""
    plain = " ".join(split_words(words)).encode()
    return f"{kind} {blake2b(plain, digest_size=DIGEST_BYTES).hexdigest()}"
