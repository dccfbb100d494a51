"""Say what was remembered or forgotten at each turn, and by whom."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from django.db.models import F, Prefetch

from memory.gists import condense
from memory.models import Command
from memory.requests.standing import get_asked_lines
from prose.messages import gettext_noop
from turns.models import Provenance
from turns.provenance import COUNTS

MOST_QUOTES = 3
QUOTE_TOKENS = 30


class Outcome(StrEnum):
    REMEMBERED = "remembered"
    FORGOT = "forgot"
    NOTHING = "nothing"


class Receipt(NamedTuple):
    # The kind of the commands, by which they are taken back.
    request: str
    outcome: Outcome
    # With the words, which only the player whose turn it is may read.
    text: str
    text_for_others: str


def list_receipts(turn_ids: Collection[int]) -> dict[int, list[Receipt]]:
    """Return them by turn, in at most three queries."""
    gone = Provenance.objects.filter(forgotten=True, withdrawn=False, memory__isnull=False)
    first = gone.select_related("memory").order_by("pk")[: MOST_QUOTES + 1]
    commands = list(
        Command.objects.filter(memory__turn__in=turn_ids, holds=True)
        .exclude(origin=Command.Origin.NOTEBOOK)
        .select_related("memory__mind__character__persona")
        .prefetch_related(Prefetch("forgets", first, to_attr="first_forgotten"))
        .order_by("pk")
    )
    lines = get_asked_lines([command.memory.provenance_id for command in commands]).filter(COUNTS)
    asked = defaultdict(list)
    rows = lines.annotate(cited=F("provenance__sources__cited")).order_by("pk")
    for cited, words, text in rows.values_list("cited", "words", "text"):
        asked[cited].append(words or text)

    alike = defaultdict(list)
    for command in commands:
        alike[command.memory.turn_id or 0, command.kind].append(command)
    receipts = defaultdict(list)
    for (turn_id, kind), group in alike.items():
        if kind == Command.Kind.FORGET:
            receipts[turn_id].append(_describe_forgetting(group))
        elif receipt := _describe_remembering(group, asked):
            receipts[turn_id].append(receipt)
    return receipts


def name_minds(commands: Iterable[Command]) -> list[str]:
    minds = (command.memory.mind for command in commands)
    names = (
        gettext_noop("The narrator") if m.is_narrator else m.character.persona.name for m in minds
    )
    return list(dict.fromkeys(names))


def join_names(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _describe_forgetting(commands: Sequence[Command]) -> Receipt:
    found = [command for command in commands if command.found]
    names = join_names(name_minds(found or commands))
    if not found:
        text = gettext_noop("%(names)s found nothing to forget.") % {"names": names}
        return Receipt(Command.Kind.FORGET, Outcome.NOTHING, text, text)
    texts = [
        row.memory.text
        for command in found
        for row in vars(command)["first_forgotten"]
        if row.turn_id != command.memory.turn_id
    ]
    text = (
        gettext_noop("%(names)s forgot: %(texts)s") % {"names": names, "texts": _quote(texts)}
        if texts
        else gettext_noop("%(names)s forgot what this told.") % {"names": names}
    )
    return Receipt(
        Command.Kind.FORGET,
        Outcome.FORGOT,
        text,
        gettext_noop("%(names)s forgot something.") % {"names": names},
    )


def _describe_remembering(
    commands: Sequence[Command], asked: dict[int, list[str]]
) -> Receipt | None:
    texts = {
        command: [command.memory.text] * command.memory.pinned
        if command.memory.mind.is_narrator
        else asked[command.memory.provenance_id]
        for command in commands
        if command.found
    }
    if not texts:
        waits = any(command.awaits_next for command in commands)
        names = join_names(name_minds(commands))
        text = (
            gettext_noop("%(names)s will remember what is told next.") % {"names": names}
            if waits
            else gettext_noop("%(names)s found nothing to remember.") % {"names": names}
        )
        return Receipt(Command.Kind.REMEMBER, Outcome.NOTHING, text, text)
    if not (names := join_names(name_minds(filter(texts.get, texts)))):
        return None  # It has been forgotten since.
    quotes = _quote([each for own in texts.values() for each in own])
    text = gettext_noop("%(names)s will remember: %(quotes)s") % {"names": names, "quotes": quotes}
    hidden = gettext_noop("%(names)s will remember something.") % {"names": names}
    return Receipt(Command.Kind.REMEMBER, Outcome.REMEMBERED, text, hidden)


def _quote(texts: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    quotes = [f"“{condense(text, QUOTE_TOKENS)}”" for text in distinct[:MOST_QUOTES]]
    return " ".join([*quotes, *(["and more"] if distinct[MOST_QUOTES:] else [])])
