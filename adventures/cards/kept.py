"""The cards that a story keeps by itself, of the people, places and things that recur in it.

No such card is stored. Each is put together, when it is read, from the claims that count in its
reader's own scope, so it holds no secret of anyone else's and follows undo with no work.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, When, Window
from django.db.models.functions import RowNumber

from adventures.cards.conditions import DEFAULT_SCAN_DEPTH
from adventures.models import Adventure, NameChoice
from inference.prompts import Item, Section
from memory.claims.mentions import group_by_name, list_keys, spell_name
from memory.models import ClaimKind, Mention, Note, Thread
from memory.notebooks.selectors import keep_current
from memory.prompt_context import LoadedHistory
from memory.recall.term_cache import cache_terms
from memory.recall.terms import find_terms
from memory.scope import Scope
from prose.quoting import quote, quote_name
from turns.errors import Invalid
from turns.prepared import prepared, prepared_rows

# A name gets a card once claims from this many turns use it.
RECURRING_TURNS = 2
CARD_LINES = 6
# Of those, so that what last happened always has room.
LASTING_LINES = 4
# Of each kind, for one name.
READ_MENTIONS = 20
# In one prompt, besides the pinned ones.
FIRED_CARDS = 3
SCANNED_TERMS = 600

_LASTING = (ClaimKind.FACT, ClaimKind.SECRET)


class Line(NamedTuple):
    """One claim on a card."""

    id: int
    key: str
    name: str
    clues: int
    struck: bool
    wording: str
    memory_id: int
    claim: str
    kind: str
    secret: bool
    is_current: bool
    # Whose word it is, if it is no more than that and doesn't quote them itself.
    teller: str | None

    @property
    def text(self) -> str:
        return self.wording or self.claim


@dataclass(frozen=True)
class KeptCard:
    title: str
    # In the order in which they were told. Those that the player struck out are among them.
    lines: Sequence[Line]
    choice: NameChoice
    # That of the latest memory to use the name.
    memory_id: int


def list_cards(
    adventure: Adventure, scope: Scope, *, but: Iterable[str], with_secrets: bool
) -> list[KeptCard]:
    """Return every card that a mind has, the latest first, `but` those of these names."""
    lines = _read_lines(scope.mind_id, scope.audiences, None, [], sorted(list_keys(but)))
    shown = (line for line in lines if with_secrets or not line.secret)
    return _make_cards(adventure, shown, _read_choices(adventure.pk))


def find_kept_lore(
    adventure: Adventure,
    reading: LoadedHistory,
    notebooks: Sequence[Section] = (),
    *,
    but: Iterable[str],
) -> list[Item]:
    """Return the lines of the pinned cards, and of those whose names last came up."""
    if not adventure.keeps_cards or not any(each.may_have_mentions for each in reading.threads):
        return []
    scanned = (_spell_turn(each.text) for each in reading.recent[-DEFAULT_SCAN_DEPTH:])
    terms = [term for turn in scanned for term in turn][-SCANNED_TERMS:]
    scope, choices = reading.scope, _read_choices(adventure.pk)
    pinned = [choice.key for choice in choices if choice.pinned]
    lines = _read_lines(
        scope.mind_id, scope.audiences, sorted(set(terms)), pinned, sorted(list_keys(but))
    )
    cards = _make_cards(adventure, lines, choices)

    said = f" {' '.join(terms)} "
    said_at = {card.title: said.rfind(f" {spell_name(card.title)} ") for card in cards}
    cards = sorted((c for c in cards if c.choice.enabled), key=lambda c: -said_at[c.title])
    fired = [card for card in cards if said_at[card.title] >= 0 and not card.choice.pinned]
    sent = [*(card for card in cards if card.choice.pinned), *fired[:FIRED_CARDS]]
    noted = "\n".join(section.text for section in notebooks)
    # A claim that names two of them is on both cards.
    items: dict[str, Item] = {}
    for item in (item for card in sent for item in _write_items(card, noted)):
        items.setdefault(item.text, item)
    return list(items.values())


@transaction.atomic
def change_card(card: KeptCard, *, lines: Sequence[dict[str, Any]] = (), **choices: Any) -> None:
    """Store a player's choices, and reword or strike out lines.

    A line's change reaches every mind that holds the same claim, and ends when that does.
    """
    own = {line.id: line for line in card.lines}
    for change in lines:
        if (line := own.get(change["id"])) is None:
            raise Invalid("lines", f"The card has no line {change['id']}. It may have been undone.")
        edits = {"struck": change.get("struck", line.struck)}
        if "text" in change:
            edits["wording"] = "" if change["text"] == line.claim else change["text"]
        note = Note.objects.select_related("thread").get(mentions=line.id)
        copies = Note.objects.filter(
            memory__turn__memories=note.memory_id,
            thread__audience=note.thread.audience,
            topic=note.topic,
        )
        Mention.objects.filter(note__in=[note, *copies]).update(**edits)
    if choices:
        NameChoice.objects.update_or_create(
            adventure_id=card.choice.adventure_id, key=card.choice.key, defaults=choices
        )


@prepared
def _read_choices(adventure_id: UUID) -> QuerySet[NameChoice]:
    return NameChoice.objects.filter(adventure=adventure_id)


def _get_lines(
    mind_id: int,
    audiences: Collection[str],
    terms: Collection[str] | None,
    pinned: Collection[str],
    unwanted: Collection[str],
) -> QuerySet[Mention]:
    """Return the latest mentions that count: of pinned keys and these terms, or with None all."""
    mentions = Mention.objects.filter(mind=mind_id).exclude(key__in=unwanted)
    if terms is not None:
        mentions = mentions.filter(Q(term__in=terms) | Q(key__in=pinned))
    counting = mentions.filter(
        note__thread__audience__in=audiences,
        note__provenance__withdrawn=False,
        note__provenance__forgotten=False,
    )
    is_lasting = Case(When(note__kind__in=_LASTING, then=True), default=False)
    age = Window(RowNumber(), partition_by=["key", is_lasting], order_by=["-note__memory", "-pk"])
    latest = counting.annotate(age=age).filter(age__lte=READ_MENTIONS).values("pk")
    threads = Thread.objects.filter(mind=mind_id, audience__in=audiences)
    current = keep_current(Note.objects.filter(thread__in=threads)).filter(pk=OuterRef("note"))
    is_retold = Q(note__told=True, note__by_model=True)
    return (
        Mention.objects.filter(pk__in=latest)
        .order_by("note__memory", "pk")
        .annotate(
            memory_id=F("note__memory"),
            claim=F("note__text"),
            kind=F("note__kind"),
            secret=F("note__secret"),
            is_current=Exists(current),
            teller=Case(When(is_retold, then=F("note__memory__turn__speaker"))),
        )
    )


_read_lines = prepared_rows(Line, _get_lines)


def _make_cards(
    adventure: Adventure, lines: Iterable[Line], chosen: Iterable[NameChoice]
) -> list[KeptCard]:
    choices = {choice.key: choice for choice in chosen}
    cards = []
    for title, found in group_by_name(lines, least_turns=RECURRING_TURNS).items():
        key = found[0].key
        choice = choices.get(key) or NameChoice(adventure=adventure, key=key)
        cards.append(KeptCard(title, _choose_lines(found), choice, found[-1].memory_id))
    return sorted(cards, key=lambda card: (-card.memory_id, card.title))


def _choose_lines(lines: Sequence[Line]) -> list[Line]:
    """Keep the newest lasting facts and then the newest of the rest, less what is outdated."""
    current = [line for line in lines if line.is_current]
    newest = [line for line in reversed(current) if not line.struck]
    lasting = [line for line in newest if line.kind in _LASTING][:LASTING_LINES]
    chosen = list(dict.fromkeys([*lasting, *newest]))[:CARD_LINES]
    return [line for line in current if line in chosen or line.struck]


def _write_items(card: KeptCard, noted: str) -> Iterator[Item]:
    """Yield the card's lines, less those that are `noted` in the same prompt."""
    why = "kept by the story, and pinned" if card.choice.pinned else "kept by the story"
    if card.choice.text:
        yield Item(f"- Of {quote_name(card.title)}: {quote(card.choice.text)}", card.title, why)
    for line in card.lines:
        if line.struck or (text := quote(line.text)) in noted:
            continue
        if line.wording:
            yield Item(f"- {text}", card.title, why, secret=line.secret)
        else:
            # Its memory lets a reply that repeats it be traced, and a doubt be marked.
            source = f" (according to {quote_name(line.teller)})" if line.teller else ""
            yield Item(f"- {text}{source}", card.title, why, line.memory_id, secret=line.secret)


@cache_terms(len)
def _spell_turn(text: str) -> list[str]:
    return find_terms(text)[-SCANNED_TERMS:]
