"""A form field for a persona's regex scripts, each as a folded row of its own."""

from collections.abc import Sequence
from itertools import count, takewhile
from typing import Any

from django import forms
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from prose.regex_scripts import Source, find_faults

SOURCES = {
    Source.CHARACTER: "Their replies and greetings",
    Source.PLAYER: "What a player says to them",
    Source.CARD: "Cards, in their prompt",
}
FLAGS = {
    "markdownOnly": "Change only what is shown",
    "promptOnly": "Change only what the model reads",
    "runOnEdit": "Run again when a turn is edited",
    "substituteRegex": "Fill in macros in the pattern",
    "disabled": "Switched off",
}
NEW_SCRIPT = {"placement": [Source.CHARACTER.value]}


class RegexScriptsWidget(forms.Widget):
    use_fieldset = True
    # A posted row is laid over its stored script, so that fields with no input here survive.
    stored: Sequence[Any] = ()

    def value_omitted_from_data(self, data: Any, files: Any, name: str) -> bool:
        return f"{name}-0-findRegex" not in data

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[Any]:
        if self.value_omitted_from_data(data, files, name):
            return list(self.stored)
        numbers = takewhile(lambda number: f"{name}-{number}-findRegex" in data, count())
        scripts = (self._read_row(data, f"{name}-{number}-", number) for number in numbers)
        return [script for script in scripts if script.get("findRegex")]

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        scripts = [*(each if isinstance(each, dict) else {} for each in value or ()), NEW_SCRIPT]
        rows = [
            {
                **(shown := _show(script)),
                "trimStrings": "\n".join(map(str, shown["trimStrings"])),
                "flags": [(flag, label, shown[flag]) for flag, label in FLAGS.items()],
            }
            for script in scripts
        ]
        sources = [(source.value, label) for source, label in SOURCES.items()]
        context = {"name": name, "scripts": rows, "sources": sources}
        return render_to_string("admin/studio/_regex_scripts.html", context)

    def _read_row(self, data: Any, prefix: str, number: int) -> dict[str, Any]:
        def read(field: str) -> str:
            return str(data.get(prefix + field, "")).replace("\r\n", "\n")

        stored = next((each for each in self.stored[number:][:1] if isinstance(each, dict)), {})
        shown, ticked = _show(stored), data.getlist(f"{prefix}placement")
        placement = [each for each in shown["placement"] if each not in list(SOURCES)]
        placement += [each.value for each in SOURCES if str(each.value) in ticked]
        posted = {
            **{field: read(field) for field in ("scriptName", "findRegex", "replaceString")},
            **{field: _read_depth(read(field)) for field in ("minDepth", "maxDepth")},
            **{flag: prefix + flag in data for flag in FLAGS},
            "trimStrings": [each for each in read("trimStrings").split("\n") if each],
            "placement": sorted(placement, key=str),
        }
        changes = {field: value for field, value in posted.items() if value != shown[field]}
        return stored | changes if stored else posted


class RegexScriptsField(forms.Field):
    widget = RegexScriptsWidget

    def validate(self, value: list[Any]) -> None:
        if value != list(self.widget.stored) and (faults := list(find_faults(value))):
            raise forms.ValidationError(list(map(forms.ValidationError, faults)))


def _show(script: dict[str, Any]) -> dict[str, Any]:
    """Return a script's fields as its row would post them, however a file had them."""

    def get_list(field: str) -> list[Any]:
        return found if isinstance(found := script.get(field), list) else []

    texts = ("scriptName", "findRegex", "replaceString")
    return {
        **{field: str(script.get(field) or "").replace("\r\n", "\n") for field in texts},
        **{field: script.get(field) for field in ("minDepth", "maxDepth")},
        **{flag: bool(script.get(flag)) for flag in FLAGS},
        "trimStrings": get_list("trimStrings"),
        "placement": sorted(get_list("placement"), key=str),
    }


def _read_depth(written: str) -> int | str | None:
    try:
        return int(written)
    except ValueError:
        return written or None
