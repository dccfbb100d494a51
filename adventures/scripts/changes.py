"""Describe one JSON object by how it differs from another."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

# `[path, value]` sets a value, and `[path]` removes one. A path lists keys and indexes.
Change = list[Any]

# By how many characters the changes to one of an object's values may outgrow that value.
SLACK_CHARACTERS = 1_000


def list_changes(old: dict[str, Any], new: dict[str, Any]) -> list[Change]:
    """Return what `apply_changes` needs to make `new` of `old`, with its keys in their order.

    Each change spells out its path, so a value whose changes would outgrow it is set whole.
    """
    return list(_compare_objects(old, new, [], _compare_or_replace))


def apply_changes(target: dict[str, Any], changes: Iterable[Change]) -> None:
    """Change `target` in place. A change to something that is no longer there is left out."""
    for change in changes:
        with suppress(LookupError, TypeError, ValueError):
            (*path, last), *value = change
            holder: Any = target
            for step in path:
                holder = holder[step]
            if not value:
                del holder[last]
            elif isinstance(holder, list) and last == len(holder):
                holder.append(value[0])
            else:
                holder[last] = value[0]


def _compare(old: Any, new: Any, path: list[Any]) -> Iterator[Change]:
    # To Python, 1 equals True, and the order of keys counts for nothing.
    if old == new and repr(old) == repr(new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        yield from _compare_objects(old, new, path)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _compare_lists(old, new, path)
    else:
        yield [path, new]


def _compare_or_replace(old: Any, new: Any, path: list[Any]) -> Iterable[Change]:
    changes, room = [], len(repr([path, new])) + SLACK_CHARACTERS
    for change in _compare(old, new, path):
        if (room := room - len(repr(change))) < 0:
            return [[path, new]]
        changes.append(change)
    return changes


def _compare_objects(
    old: dict[str, Any],
    new: dict[str, Any],
    path: list[Any],
    compare: Callable[[Any, Any, list[Any]], Iterable[Change]] = _compare,
) -> Iterator[Change]:
    # A key that is set goes last, so those after the first that is out of order are set anew.
    remaining, kept = iter(old), set()
    for key in new:
        if key not in remaining:
            break
        kept.add(key)
    yield from ([[*path, key]] for key in old if key not in kept)
    for key, value in new.items():
        yield from (
            compare(old[key], value, [*path, key]) if key in kept else [[[*path, key], value]]
        )


def _compare_lists(old: list[Any], new: list[Any], path: list[Any]) -> Iterator[Change]:
    # A list of the latest things loses its first as it gains a last.
    if len(old) > 1 and old[0] != old[1] and old[1:] == new[: len(old) - 1]:
        yield [[*path, 0]]
        old = old[1:]
    yield from ([[*path, index]] for index in reversed(range(len(new), len(old))))
    for index, value in enumerate(new):
        place = [*path, index]
        yield from _compare(old[index], value, place) if index < len(old) else [[place, value]]
