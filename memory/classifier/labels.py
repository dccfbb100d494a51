"""Label each sentence of a post: a fact, news, a request to forget, a kindness and so on."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache
from heapq import nlargest

from inference.embedding.bert import BertEncoder
from inference.embedding.choice import get_multilingual_loader
from memory.classifier.features import hash_spelling, read_meaning
from memory.classifier.network import Floats, load_head
from prose.posts import Kind, split_post
from prose.sentences import split_sentences


class Label(StrEnum):
    CHATTER = "chatter"
    # Something lasting about the speaker.
    FACT = "fact"
    # Or a plan, or a coming appointment.
    PROMISE = "promise"
    NEWS = "news"
    # "Remember that I hate eels."
    REMEMBER = "remember"
    # "Remember that."
    REMEMBER_THAT = "remember:that"
    # "Remember what I tell you next."
    REMEMBER_NEXT = "remember:next"
    FORGET_LAST = "forget:last"
    FORGET_SUBJECT = "forget:subject"
    FORGET_ALL = "forget:all"
    # Prose that gives the speech beside it away: "she lies".
    LIE = "lie"
    # A request to keep a secret, and the two answers to it.
    HUSH = "hush"
    PLEDGE = "pledge"
    REFUSAL = "refusal"
    FAREWELL = "farewell"


TELLING = (Label.FACT, Label.PROMISE, Label.NEWS, Label.REMEMBER)
FORGETTING = (Label.FORGET_LAST, Label.FORGET_SUBJECT, Label.FORGET_ALL)
# What a person has only one of, so that a newer fact outdates the older.
TOPICS = ("home", "work", "name", "age", "birthday", "marriage")

# Spelling takes a hundredth of the time that meaning does, and settles what it finds this unlikely.
WORTH_EMBEDDING = 0.02
# Most sentences have some chance of telling something, and to miss one costs little.
WORTH_EMBEDDING_FOR_CLAIMS = 0.1
# Of one post, no more than these are labelled, half from each end, and no more are embedded.
MOST_SENTENCES = 400
MOST_EMBEDDED = 24
CACHED_SENTENCES = 1_024
# With this chance of being a fact, news or a promise, a sentence isn't plainly chatter.
MAY_TELL = 0.3


@dataclass(frozen=True)
class Sentence:
    text: str
    is_action: bool
    # Without it, the sentence is judged by its spelling alone.
    encoder: BertEncoder | None = None

    def chance(self, *labels: Label) -> float:
        """Return the chance that it is one of these."""
        return sum(self._labels[label] for label in labels)

    @cached_property
    def topics(self) -> Mapping[str, float]:
        """If it is a fact, the chance of each of `TOPICS`, and under "" of none."""
        return self._predict("topic")

    @cached_property
    def feelings(self) -> Mapping[int, float]:
        """The chance of each effect on the listener, from -2 for grave harm to 2 for a rescue."""
        return {int(answer): chance for answer, chance in self._predict("feeling").items()}

    @cached_property
    def meaning(self) -> Floats | None:
        return read_meaning(self.encoder, self.text, self.is_action) if self.encoder else None

    @cached_property
    def _labels(self) -> Mapping[str, float]:
        return self._predict("label")

    def _predict(self, head: str) -> dict[str, float]:
        return load_head(head).predict(hash_spelling(self.text, self.is_action), self.meaning)


_get_sentence = lru_cache(CACHED_SENTENCES)(Sentence)


def label_post(
    text: str, *, looking_for: Collection[Label], is_prose: bool = False
) -> list[Sentence]:
    """Return the sentences that a witness sees or hears. Only for these labels are they exact."""
    sentences = list_sentences(text, is_prose=is_prose)
    likeliest = nlargest(MOST_EMBEDDED, sentences, key=lambda each: each.chance(*looking_for))
    least = WORTH_EMBEDDING_FOR_CLAIMS if looking_for == TELLING else WORTH_EMBEDDING
    unsure = {each for each in likeliest if each.chance(*looking_for) >= least}
    encoder = get_encoder() if unsure else None
    return [
        _get_sentence(each.text, each.is_action, encoder) if each in unsure else each
        for each in sentences
    ]


def list_sentences(text: str, *, is_prose: bool = False) -> list[Sentence]:
    """The same, judged by their spelling alone."""
    found = [
        (sentence, part.kind == Kind.ACTION)
        for part in split_post(text, is_prose=is_prose)
        if part.kind in (Kind.SPEECH, Kind.ACTION)
        for sentence in split_sentences(part.text)
    ]
    del found[MOST_SENTENCES // 2 : -MOST_SENTENCES // 2]
    return [_get_sentence(sentence, is_action, None) for sentence, is_action in found]


def add_meaning(sentence: Sentence) -> Sentence:
    """Return it as judged by its meaning too, if the embedder is loaded."""
    return _get_sentence(sentence.text, sentence.is_action, get_encoder())


def rate_post(text: str, *labels: Label, is_prose: bool = False) -> float:
    """Return the highest chance that any one sentence is one of these."""
    sentences = label_post(text, looking_for=labels, is_prose=is_prose)
    return max((sentence.chance(*labels) for sentence in sentences), default=0)


def tells_something(text: str) -> bool:
    """Say whether there is more to a post than chatter."""
    return rate_post(text, *TELLING) >= MAY_TELL


def get_encoder() -> BertEncoder | None:
    """Return the multilingual embedder's network if it is loaded. If not, set about that."""
    loader = get_multilingual_loader()
    encoder = loader and (embedder := loader.wait(0)) and embedder.encoder
    return encoder if isinstance(encoder, BertEncoder) else None


def measure_likeness(first: str, second: str) -> float:
    """Return from 0 to 1 how near two sentences are in meaning, or with no embedder 0."""
    loader = get_multilingual_loader()
    embedder = loader and loader.wait(0)
    return float(embedder.embed(first) @ embedder.embed(second)) if embedder else 0
