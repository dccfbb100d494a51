"""A form that merges two people's concurrent edits, and reports those that conflict."""

import json
from hashlib import sha256
from typing import Any

from django import forms
from django.db.models import Model
from django.utils.html import format_html

from adventures.authoring.version_history import format_value
from adventures.state.definition_rows import describe_row, join_rows, name_row, split_rows

DIGEST_LENGTH = 16
STATE = "state"
DELETED = (
    "Someone deleted this while you were writing. Your text is still here. "
    "Save again to bring it back as a new one."
)
# Stands in for the digests on the page that gives that warning.
WARNED_OF_DELETION = {"": "deleted"}


class MergingForm(forms.ModelForm):
    """Carries a digest of each field as it was when the page was opened.

    A field that only someone else has changed since keeps their value. One that both have changed
    is sent back with both texts, and saving again then settles it.
    """

    # The field that holds a world's starting state, which is merged a row at a time.
    state_field = ""

    seen = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.merged: list[str] = []
        self.prepare_fields()
        stored = self.initial.keys() & self.fields.keys() if self.instance.pk else set()
        self._digests: dict[str, Any] = {
            name: (_digest_rows if name == self.state_field else _digest)(self.initial[name])
            for name in stored
        }
        self.initial["seen"] = json.dumps(self._digests, sort_keys=True)
        for field in self.fields.values():
            field.required &= field.initial is None

    def prepare_fields(self) -> None:
        """Add to the fields and their initial values, before those are digested."""

    def clean(self) -> dict[str, Any]:
        for name, value in self.cleaned_data.items():
            if isinstance(value, str):
                self.cleaned_data[name] = value.replace("\r\n", "\n")
            if value in ("", None) and self.fields[name].initial is not None:
                self.cleaned_data[name] = self[name].initial
        self._merge(read_seen_digests(self.data))
        return self.cleaned_data

    def _merge(self, seen: dict[str, Any]) -> None:
        if seen and not self.instance.pk and seen != WARNED_OF_DELETION:
            self.add_error(None, DELETED)
            seen = WARNED_OF_DELETION
        for name in sorted(seen.keys() & self._digests.keys() & self.cleaned_data.keys()):
            if name == self.state_field:
                self._merge_state(seen[name] if isinstance(seen[name], dict) else {})
                continue
            theirs, mine = self._digests[name], _digest(self.cleaned_data[name])
            if theirs in (seen[name], mine):
                continue
            if mine == seen[name]:
                self.cleaned_data[name] = self.initial[name]
                self.merged.append(str(self[name].label).lower())
            else:
                self.add_error(name, _describe_conflict(self.initial[name]))
                seen[name] = theirs
        self.data = self.data.copy()  # type: ignore[attr-defined]
        self.data[self.add_prefix("seen")] = json.dumps(seen)

    def _merge_state(self, seen: dict[str, Any]) -> None:
        """Merge the starting state a row at a time, by the same rules."""
        stored, rows = split_rows(self.initial[STATE]), split_rows(self.cleaned_data[STATE])
        theirs, mine = self._digests[STATE], _digest_rows(self.cleaned_data[STATE])
        conflicts = []
        for key in {**stored, **rows}:
            if theirs.get(key) in (seen.get(key), mine.get(key)):
                continue
            if mine.get(key) != seen.get(key):
                removed = f"{name_row(key)} was removed"
                conflicts.append(describe_row(key, stored[key]) if key in stored else removed)
                seen[key] = theirs.get(key)
                continue
            if key in stored:
                rows[key] = stored[key]
            else:
                del rows[key]
            self.merged.append(name_row(key))
            self.cleaned_data[STATE] = join_rows(rows)
        if conflicts:
            self.add_error(STATE, _describe_conflict(conflicts))


def read_seen_digests(data: Any) -> dict[str, Any]:
    """Return the digest of each field that the posted page offered for editing."""
    try:
        seen = json.loads(data.get("seen", ""))
    except (ValueError, RecursionError):
        return {}
    return seen if isinstance(seen, dict) else {}


def _digest(value: object) -> str:
    text = format_value(value.pk if isinstance(value, Model) else value).strip()
    return sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]


def _digest_rows(state: dict[str, Any]) -> dict[str, str]:
    return {key: _digest(describe_row(key, entry)) for key, entry in split_rows(state).items()}


def _describe_conflict(theirs: object) -> str:
    return format_html(
        "Edit conflict: someone else changed this while you were writing. Yours is still in the "
        "field. Take what you want from theirs, below, and save again. The history keeps theirs."
        '<span class="studio-theirs">{}</span>',
        format_value(theirs) or "(nothing)",
    )
