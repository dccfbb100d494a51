"""The functions of 0.1.0 that found commands and facts by word lists, on top of the classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex
from django.db.models import QuerySet

from memory.claims import claim
from memory.claims.by_classifier import SURE_OF_FACT, SURE_OF_TOPIC
from memory.classifier import labels
from memory.classifier.labels import TELLING, Label, Sentence, label_post
from memory.models import Memory
from memory.notebooks.sorting import FACT_IMPORTANCE
from memory.notebooks.storage import Draft, NoteSource, read_sources
from memory.recall.terms import find_keywords
from memory.requests import targets
from memory.requests.directions import direct_character
from memory.requests.forgetting import forget
from memory.requests.parsing import keep_telling, read_request
from memory.requests.remembering import draft_line, remember
from memory.requests.subjects import Subject
from memory.scope import Scope
from turns.models import Turn

name_topic = claim.name_topic
tells_something = labels.tells_something

_THIRD_PERSON = {"i am": "they are", "i'm": "they are", "i was": "they were", "i": "they"}
_THIRD_PERSON |= {"me": "them", "my": "their", "mine": "theirs", "myself": "themselves"}
_SWAP = regex.compile(r"(?i)\bI meant? (?P<right>[\w' -]{1,40}?),? not (?P<wrong>[\w' -]{1,40})")


@dataclass(frozen=True)
class Order:
    forgets: bool
    subject: str
    before: str = ""
    after: str = ""
    points_ahead: bool = False


@dataclass(frozen=True)
class Direction:
    text: str
    replaces_action: bool


class Fact(NamedTuple):
    words: str
    topic: str
    importance: float
    denies: str


def find_orders(text: str) -> list[Order]:
    request, orders = read_request(text), []
    if request and request.forgetting:
        subjects = (Subject.of_request(each.text) for each in request.forgetting.subjects)
        orders += [Order(True, " ".join(s.words.values())) for s in subjects] or [Order(True, "")]
    if request and (wish := request.remembering):
        told = [Order(False, each.text) for each in wish.told]
        orders += told or [Order(False, "", points_ahead=wish.points_ahead)]
    return orders


def find_order(text: str) -> Order | None:
    return next(iter(find_orders(text)), None)


def is_aside(text: str) -> bool:
    return not tells_something(text)


def obey(memory: Memory, scope: Scope, hearer: str) -> None:
    if memory.turn and memory.player_id and (request := read_request(memory.text)):
        own = get_own_words(memory, scope)
        forget(memory.turn, request, [memory], own, [hearer])
        if request.remembering:
            remember(memory.turn, request.remembering, [memory], own)


def describe_command(action: Turn) -> Direction | None:
    memory = Memory.objects.filter(turn=action, commands__isnull=False).first()
    if not (memory and (direction := direct_character(action, memory.mind_id, ""))):
        return None
    return Direction((direction.if_unknown or direction.item).text, not memory.valid)


def draft_asked(words: str, sources: Sequence[NoteSource]) -> list[Draft]:
    return [draft_line(each, sources) for each in label_post(words, looking_for=TELLING)]


def get_own_words(command: Memory, scope: Scope) -> QuerySet[Memory]:
    return targets.get_own_words(Turn.objects.get(memories=command), [scope])


def drop_name(text: str, name: str) -> str:
    return regex.sub(r"(?i)\b\L<parts>\b", "", text, parts=find_keywords(name))


def find_last_told(command: Memory, own: QuerySet[Memory], hearer: str = "") -> NoteSource | None:
    here = own.filter(thread__conversation=command.thread.conversation_id)
    last = targets.find_last_told(targets.list_latest(here))
    return read_sources(here.filter(turn=last.turn_id))[0] if last else None


def find_tellings(subject: str, own: QuerySet[Memory], hearer: str) -> set[int]:
    texts = targets.find_mentions(Sentence(subject, is_action=False), own, [hearer])
    return set(own.filter(text__in=texts).values_list("provenance", flat=True))


def find_assertions(text: str) -> Iterator[str]:
    return (each.text for each in keep_telling(label_post(text, looking_for=TELLING)))


def find_facts(text: str) -> list[Fact]:
    facts = []
    for each in label_post(text, looking_for=TELLING):
        if each.chance(Label.FACT, Label.REMEMBER) >= SURE_OF_FACT:
            topic = next((t for t, chance in each.topics.items() if chance >= SURE_OF_TOPIC), "")
            words = each.text.rstrip(".!")
            facts.append(Fact(words, topic or name_topic("said", words), FACT_IMPORTANCE, ""))
    return facts


def retell(words: str) -> str:
    told = regex.sub(
        r"(?i)\b\L<first>\b",
        lambda word: _THIRD_PERSON[word[0].lower()],
        words,
        first=_THIRD_PERSON,
    )
    return f"{told[:1].upper()}{told[1:].rstrip(' .!')}."


def find_swaps(text: str) -> list[tuple[str, str]]:
    return [(found["wrong"], found["right"]) for found in _SWAP.finditer(text)]


def settle(thread_id: int, draft: Draft) -> Draft | None:
    """A line now corrects an earlier one by its topic alone, so one without a topic is dropped."""
    return draft if draft.topic or not draft.denies else None
