"""NovelAI's `${order#id[default]title:description}`, turned into `${questions}`."""

import re
from collections.abc import Iterable

from adventures.exchange.readers.fields import Fields

_PLACEHOLDER = re.compile(r"\$\{([^{}]*+)\}")
# A prompt may open with a block that defines its placeholders, one to a line.
_CONTENTS = re.compile(r"\A\s*+%\{([^{}]*+)\}\s*")
_PARTS = re.compile(
    r"\s*(?:(?P<order>\d+)#)?(?P<id>[^\[:]*)(?:\[(?P<default>[^\]]*)\])?(?P<title>[^:]*)"
)


class Questions:
    """The question for each id. The long form may stand anywhere, or in the scenario's list."""

    def __init__(self, scenario: Fields, texts: Iterable[str]) -> None:
        self._kept = scenario.bundle.kept
        self._titles: dict[str, str] = {}
        self._taken: set[str] = set()
        for listed in scenario.get_children("placeholders", label="placeholder"):
            self._define(
                listed.get_line("key"), listed.get_line("description"), listed.get("default_value")
            )
        for text in texts:
            contents = _CONTENTS.match(text)
            for written in [
                *(contents[1].split("\n") if contents else ()),
                *_PLACEHOLDER.findall(text),
            ]:
                parts = _split(written)
                self._define(parts["id"], parts["title"], parts["default"])
                if parts["order"]:
                    self._kept["placeholder order"] += 1

    def rewrite(self, text: str) -> str:
        return _PLACEHOLDER.sub(self._ask, _CONTENTS.sub("", text))

    def _define(self, name: str, title: str, default: object) -> None:
        title = re.sub("[{}]", "", title)
        if title and name.casefold() not in self._titles:
            # Equal questions would share one answer.
            is_taken = title in self._taken
            self._titles[name.casefold()] = f"{title} ({name})" if is_taken else title
            self._taken.add(title)
        if default:
            self._kept["placeholder defaults"] += 1

    def _ask(self, placeholder: re.Match[str]) -> str:
        name = _split(placeholder[1])["id"]
        return f"${{{self._titles.get(name.casefold(), name)}}}"


def _split(written: str) -> dict[str, str]:
    parts = _PARTS.match(written)
    assert parts, "Every part is optional."
    return {name: " ".join(part.split()) for name, part in parts.groupdict("").items()}
