"""Reading an object's fields as forgivingly as the programs that wrote them do."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from exchange import limits
from exchange.bundles import Bundle
from exchange.field_limits import quote
from exchange.limits import BadFile

CACHED_NAMES = 1_024
_FLAGS = {
    **dict.fromkeys(("true", "1", "1.0", "yes", "y", "on", "x", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "0", "0.0", "no", "n", "off", "falsch", "faux", "falso"), False),
}
_NUMBER = re.compile(r"([+-]?\d{1,18})(?:[.,](\d{1,2}|\d{4,20}))? ?%?")
_SCIENTIFIC = re.compile(r"-?\d(?:\.\d+)?[eE][+-]?\d\d?")
_THOUSANDS = re.compile(r"(?<=\d)[,.' \xa0\u202f](?=\d{3}(?!\d))")
# A key is a /regular expression/, which may hold commas, or whatever reaches the next comma.
_KEY = re.compile(r" *+/(?:\\.|[^/\\\n]){1,1000}+/[a-z]*+ *+(?=[,\n]|$)|[^,\n，、]+")
# Ids, dates and editors' marks: no player would call them settings.
_BOOKKEEPING = re.compile(
    r"u?id|userid|worldinfoid|displayindex|addmemo|(created|modified|(last)?updated)at"
    r"|(create|creation|modification)date|spec|\w*version|ver|kind|originaldata|avatar|chat|fav"
)


@lru_cache(maxsize=CACHED_NAMES)
def normalize_name(name: str) -> str:
    """Make `insertion_order`, `insertionOrder` and `Insertion order` the same."""
    return re.sub(r"[\W_]", "", name.casefold())


def split_keys(text: str) -> list[str]:
    """Split a list of keys at its commas, and leave their spaces on."""
    return [key for key in _KEY.findall(text) if key.strip()]


class Fields:
    """Each getter takes a field's possible names, and reads the first that has a value."""

    def __init__(self, original: Mapping[str, Any], bundle: Bundle, place: str = "") -> None:
        self.original, self.bundle, self.place = original, bundle, place
        self._values = {
            normalize_name(name): value
            for name, value in original.items()
            if value is not None and value != ""
        }
        self._read: set[str] = set()

    def get(self, *names: str) -> Any:
        names = tuple(map(normalize_name, names))
        self._read.update(names)
        return next((self._values[name] for name in names if name in self._values), None)

    def get_text(self, *names: str) -> str:
        return self._to_text(self.get(*names), names[0])

    def get_line(self, *names: str) -> str:
        return " ".join(self.get_text(*names).split())

    def get_texts(self, *names: str) -> list[str]:
        value = self.get(*names)
        items = value if isinstance(value, list) else [value]
        return [text for item in items if (text := self._to_text(item, names[0])).strip()]

    def get_keys(self, *names: str) -> list[str]:
        value = self.get(*names)
        keys = split_keys(value) if isinstance(value, str) else self.get_texts(*names)
        return [key.strip() for key in keys]

    def get_flag(self, *names: str, default: bool = False) -> bool:
        value = self.get(*names)
        flag = _FLAGS.get(str(value).strip().lower())
        if flag is None and value is not None:
            self._warn(names[0], value, "true or false")
        return default if flag is None else flag

    def get_number(self, *names: str, default: int = 0) -> int:
        value = self.get(*names)
        if isinstance(value, int | float):
            return round(value)
        if _SCIENTIFIC.fullmatch(str(value)):
            return round(float(value))
        written = _THOUSANDS.sub("", str(value).strip().replace("−", "-"))
        if number := _NUMBER.fullmatch(written):
            return round(float(f"{number[1]}.{number[2] or 0}"))
        if written.lower() in _FLAGS:
            return int(_FLAGS[written.lower()])
        if value is not None:
            self._warn(names[0], value, "a number")
        return default

    def get_choice(self, name: str, choices: Sequence[str], *, default: str) -> str:
        if (value := self.get(name)) is None:
            return default
        for choice in choices:
            if normalize_name(choice) == normalize_name(str(value)):
                return choice
        self._warn(name, value, f"one of {', '.join(filter(None, choices))}")
        return default

    def get_fraction(self, name: str, *, default: float) -> float:
        if (value := self.get(name)) is None:
            return default
        with suppress(ValueError):
            if 0 <= (number := float(str(value))) <= 1:
                return number
        self._warn(name, value, "a number from 0 to 1")
        return default

    def get_child(self, *names: str) -> "Fields":
        value = self.get(*names)
        if value and not isinstance(value, dict):
            self._warn(names[0], value, "an object")
        return Fields(value if isinstance(value, dict) else {}, self.bundle, self.place)

    def get_children(self, *names: str, label: str = "entry") -> Iterator["Fields"]:
        """Read a list of objects, which some programs write as an object of objects."""
        value = self.get(*names) or []
        items = list(value.values()) if isinstance(value, dict) else value
        if not isinstance(items, list):
            raise BadFile(f"The field {names[0]} should be a list.", self.place)
        limits.check_count(len(items), limits.ENTRIES_LIMIT, "entries")
        for number, item in enumerate(items, 1):
            if isinstance(item, dict):
                yield Fields(item, self.bundle, f"{label} {number:,}")
            elif item is not None:
                raise BadFile(f"{quote(item)} should be an object.", f"{label} {number:,}")

    def copy_without(self, *names: str) -> dict[str, Any]:
        omitted = set(map(normalize_name, names))
        return {k: v for k, v in self.original.items() if normalize_name(k) not in omitted}

    def note_unread(self, **defaults: object) -> None:
        """Name each setting that no getter asked for, unless it is off or at its default."""
        usual = {normalize_name(name): str(value) for name, value in defaults.items()}
        for name, value in self.original.items():
            plain = normalize_name(name)
            is_set = plain not in self._read and _is_on(value) and str(value) != usual.get(plain)
            if is_set and not _BOOKKEEPING.fullmatch(plain):
                self.bundle.kept[name] += 1

    def _to_text(self, value: Any, name: str) -> str:
        if isinstance(value, dict):
            raise BadFile(f"The field {name} should be text, but is an object.", self.place)
        if isinstance(value, list):
            return "\n".join(self._to_text(item, name) for item in value)
        return "" if value is None else str(value)

    def _warn(self, name: str, value: object, wanted: str) -> None:
        place = f" ({self.place})" if self.place else ""
        self.bundle.warnings.append(
            f"The field {name} should be {wanted}, so {quote(value)} is ignored{place}."
        )


def _is_on(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_is_on, value.values()))
    return bool(value) and not (isinstance(value, str) and _FLAGS.get(value.lower()) is False)
