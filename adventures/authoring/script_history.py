"""The versions of a world's script: list them with the lines that changed, and go back to one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from operator import eq
from typing import Literal, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from accounts.models import User
from adventures.authoring.scripts import get_script, save_script
from adventures.models import Script, ScriptVersion, World
from prose.patches import apply_patch

LINES_SHOWN = 40
LINE_CHARACTERS_SHOWN = 300

Texts = dict[str, str]


class Line(NamedTuple):
    number: int
    kind: Literal["removed", "added"]
    text: str


@dataclass(frozen=True)
class Change:
    field: str
    # The first few of the lines that were removed or added, and how many more there are.
    lines: list[Line]
    more: int


@dataclass(frozen=True)
class Version:
    id: int
    at: datetime
    by: str | None
    reason: str
    changes: list[Change]


def compare_lines(old: str, new: str) -> list[Line]:
    """Return the lines that only one text has. A line that merely moved isn't among them."""
    # Not difflib, whose time grows with the square of a long library's length.
    before, after = (text.split("\n") if text else [] for text in (old, new))
    start = _count_shared_start(before, after)
    end = _count_shared_start(before[start:][::-1], after[start:][::-1])
    before, after = before[start : len(before) - end], after[start : len(after) - end]
    found = [
        *(Line(start + at, "removed", text) for at, text in _find_unmatched(before, after)),
        *(Line(start + at, "added", text) for at, text in _find_unmatched(after, before)),
    ]
    return sorted(found, key=lambda line: line.number)


def _count_shared_start(lines: list[str], others: list[str]) -> int:
    return sum(takewhile(bool, map(eq, lines, others)))


def _find_unmatched(lines: list[str], others: list[str]) -> Iterator[tuple[int, str]]:
    unused = Counter(others)
    for number, line in enumerate(lines, 1):
        unused[line] -= 1
        if unused[line] < 0:
            yield number, line


def get_records(world: World) -> QuerySet[ScriptVersion]:
    records = ScriptVersion.objects.filter(script__world=world)
    return records.select_related("by").defer("patches").order_by("-pk")


def describe_versions(world: World, records: Sequence[ScriptVersion]) -> list[Version]:
    """Describe the records, each with its changes from the one before."""
    if not records:
        return []
    wanted = {record.pk for record in records}
    changes = {
        pk: [_describe_change(part, text, after[part]) for part, text in before.items()]
        for pk, after, before in _go_back(world, to=min(wanted))
        if pk in wanted
    }
    return [
        Version(
            each.pk,
            each.at,
            each.by.get_username() if each.by else None,
            each.reason,
            changes[each.pk],
        )
        for each in records
    ]


@transaction.atomic
def revert(world: World, version_id: int, *, by: User) -> Script:
    """Save an old version's texts as a new version. The script stays on or off, as it is."""
    World.objects.select_for_update(no_key=True).get(pk=world.pk)
    record = get_object_or_404(get_records(world), pk=version_id)
    texts = next(after for pk, after, _ in _go_back(world, to=record.pk) if pk == record.pk)
    reason = f"Went back to {record.at:%d %b %Y, %H:%M}"
    return save_script(world, texts, enabled=get_script(world).enabled, by=by, reason=reason)


def _go_back(world: World, *, to: int) -> Iterator[tuple[int, Texts, Texts]]:
    """Yield each version's id, its texts, and those that it replaced, from the newest back."""
    script = get_script(world)
    texts = script.texts
    # A save that has come since the texts were read has patches for other texts than these.
    versions = script.versions.filter(pk__range=(to, script.version)).order_by("-pk")
    for pk, patches in versions.values_list("pk", "patches").iterator(chunk_size=20):
        before = {part: apply_patch(texts[part], patch) for part, patch in patches.items()}
        yield pk, texts, before
        texts = texts | before


def _describe_change(part: str, old: str, new: str) -> Change:
    lines = compare_lines(old, new)
    shown = [line._replace(text=line.text[:LINE_CHARACTERS_SHOWN]) for line in lines[:LINES_SHOWN]]
    return Change(part, shown, len(lines) - len(shown))
