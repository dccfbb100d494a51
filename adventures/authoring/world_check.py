"""Check a world for cards that never or always fire, duplicates, and overlong texts."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence, Set
from enum import StrEnum
from itertools import chain
from typing import NamedTuple

from accounts.models import User
from adventures.authoring.dry_run import try_narration
from adventures.cards.cache import convert_card
from adventures.cards.conditions import CardSpec
from adventures.cards.keys import Key, KeyIndex, RegexTimeBudget
from adventures.models import Adventure, World
from adventures.play.model_settings import choose_tuning
from adventures.triggers.checks import check_conditions, find_faults
from inference.tokens import count_tokens
from personas.dialogue.prompt import describe_instructions
from personas.models.personas import NARRATOR_SLUG
from prose.regex_keys import is_pattern
from prose.words import split_words
from turns.errors import Invalid

# Lines that could come from any story. A key found in two of them is too common.
ORDINARY_LINES = (
    "You look around, and then you go to the door and open it.",
    "She says that it is not what they had in mind, but he can see no other way.",
    '> You say, "I do not know what you are asking me for. Is there more?"',
    "It was a long time before he said anything, and she did not look at him.",
    "They are with her now, as one of them has been from the start.",
    "There is a sound behind you. Your hand is on his arm as they go by.",
    '"I have my reasons," he says, "but we can be out of this with your help."',
    '"We will have to do this for her," she said. "That was all I had from them."',
)
FEWEST_ORDINARY_MATCHES = 2

# These sections shrink to fit, so their tokens count as room for cards.
YIELDING_SECTIONS = ("lore", "recent")


class Kind(StrEnum):
    NEVER_FIRES = "never_fires"
    FIRES_ON_EVERYTHING = "fires_on_everything"
    DUPLICATE = "duplicate"
    TOO_LONG = "too_long"


class Finding(NamedTuple):
    kind: Kind
    subject: str
    message: str
    card: int | None = None
    persona: int | None = None


def check_cards(cards: Sequence[CardSpec], *, room_tokens: int) -> Iterator[Finding]:
    """Check enabled cards, for a prompt that has this much room for them."""
    index = KeyIndex(key for card in cards for key in card.primary)
    matches = Counter(key for line in ORDINARY_LINES for key in index.find(line, RegexTimeBudget()))
    chains = any(card.fires_others for card in cards)
    for card in cards:
        if reason := _explain_never_firing(card, index.faults.keys(), chains=chains):
            yield Finding(Kind.NEVER_FIRES, card.title, reason, card.id)
        for key in () if card.always_on else card.primary:
            if fault := index.faults.get(key):
                message = f"The key “{key.text}” can't be used: {fault}."
                yield Finding(Kind.NEVER_FIRES, card.title, message, card.id)
            elif "," in key.text and not is_pattern(key.text):
                message = (
                    f"“{key.text}” is one key, which fires only on that whole phrase. "
                    "To make it several, put each on a line of its own."
                )
                yield Finding(Kind.NEVER_FIRES, card.title, message, card.id)
            elif matches[key] >= FEWEST_ORDINARY_MATCHES and not card.secondary:
                message = f"The key “{key.text}” is found in almost any turn. Choose a rarer one."
                yield Finding(Kind.FIRES_ON_EVERYTHING, card.title, message, card.id)
        if (tokens := count_tokens(card.text)) > room_tokens:
            message = f"It takes {tokens:,} tokens, and a prompt has room for {room_tokens:,}."
            yield Finding(Kind.TOO_LONG, card.title, message, card.id)
    yield from _find_duplicates(cards)

    constant = sum(count_tokens(card.text) for card in cards if card.always_on)
    if constant > room_tokens:
        message = f"Together they take {constant:,} tokens, and there is room for {room_tokens:,}."
        yield Finding(Kind.TOO_LONG, "Always-on cards", message)


def _explain_never_firing(card: CardSpec, broken: Set[Key], *, chains: bool) -> str:
    if not card.probability:
        return "Its probability is 0."
    if card.always_on:
        return ""
    if not any(key in broken or _can_match(key) for key in card.primary):
        return "It has no key with a word in it, and it isn't always on."
    if card.secondary_logic == "not_any" and set(card.primary) <= set(card.secondary):
        return "Its secondary keys rule out every one of its keys."
    if card.delay_until_recursion and (card.exclude_recursion or not chains):
        return "It waits for another card to fire it, and none can."
    return ""


def _can_match(key: Key) -> bool:
    if is_pattern(key.text) or key.inside_words or key.wildcards or split_words(key.text):
        return True
    return bool(KeyIndex([key]).find(key.text, RegexTimeBudget()))


def _find_duplicates(cards: Sequence[CardSpec]) -> Iterator[Finding]:
    firsts: dict[Hashable, CardSpec] = {}
    for card in cards:
        keys = frozenset(key.casefold() for key in card.keys)
        marks = {
            "text": " ".join(card.text.casefold().split()),
            "title and keys": (card.title.casefold(), keys),
        }
        twins = {what: firsts.setdefault(mark, card) for what, mark in marks.items()}
        if what := next((what for what, twin in twins.items() if twin is not card), None):
            message = f"It has the same {what} as “{twins[what].title}”."
            yield Finding(Kind.DUPLICATE, card.title, message, card.id)


def review_world(world: World, *, by: User) -> list[Finding]:
    budget_tokens = room_tokens = get_budget_tokens()
    findings = list(_check_cast(world, budget_tokens))
    try:
        sections = try_narration(world, "…", by=by).sections
        room_tokens -= sum(each.tokens for each in sections if each.name not in YIELDING_SECTIONS)
    except Invalid as error:
        findings.append(Finding(Kind.TOO_LONG, world.name, str(error)))

    cards = list(world.cards.filter(enabled=True).order_by("pk"))
    readers = {NARRATOR_SLUG, *world.personas.values_list("slug", flat=True)}
    for card in cards:
        if card.known_to and readers.isdisjoint(card.known_to):
            message = f"Only {', '.join(card.known_to)} may know it, and the world has no such one."
            findings.append(Finding(Kind.NEVER_FIRES, str(card), message, card.pk))
        for fault in check_conditions(card.requires, world) if card.requires else ():
            findings.append(Finding(Kind.NEVER_FIRES, str(card), fault, card.pk))
    for trigger in world.triggers.filter(enabled=True).order_by("pk"):
        for fault in chain.from_iterable(find_faults(trigger).values()):
            findings.append(Finding(Kind.NEVER_FIRES, f"The trigger “{trigger}”", fault))
    return [*findings, *check_cards(list(map(convert_card, cards)), room_tokens=room_tokens)]


def _check_cast(world: World, budget_tokens: int) -> Iterator[Finding]:
    for persona in world.personas.all():
        hidden = (persona.goals, persona.private_knowledge, persona.gossip, persona.never_say)
        tokens = sum(map(count_tokens, (describe_instructions(persona), *hidden)))
        if tokens > budget_tokens:
            message = f"The profile takes {tokens:,} tokens, and a prompt has {budget_tokens:,}."
            yield Finding(Kind.TOO_LONG, persona.name, message, persona=persona.pk)


def get_budget_tokens() -> int:
    """Return the context length that a new adventure gets with the current model."""
    return choose_tuning(Adventure()).context_tokens


def count_always_on(world: World) -> int:
    texts = world.cards.filter(enabled=True, always_on=True).values_list("text", flat=True)
    return sum(map(count_tokens, texts))
