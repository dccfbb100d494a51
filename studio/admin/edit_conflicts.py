"""A form that merges two people's concurrent edits, and reports those that conflict."""

import json
from hashlib import sha256
from typing import Any

from django import forms
from django.db.models import Model
from django.utils.html import format_html

from adventures.authoring.version_history import format_value

DIGEST_LENGTH = 16


class MergingForm(forms.ModelForm):
    """Carries a digest of each field as it was when the page was opened.

    A field that only someone else has changed since keeps their value. One that both have changed
    is sent back with both texts, and saving again then settles it.
    """

    seen = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.merged: list[str] = []
        self.prepare_fields()
        stored = self.initial.keys() & self.fields.keys() if self.instance.pk else set()
        self._digests = {name: _digest(self.initial[name]) for name in stored}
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
        for name in sorted(seen.keys() & self._digests.keys() & self.cleaned_data.keys()):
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


def _describe_conflict(theirs: object) -> str:
    return format_html(
        "Edit conflict: someone else changed this while you were writing. Yours is still in the "
        "field. Take what you want from theirs, below, and save again. The history keeps theirs."
        '<span class="studio-theirs">{}</span>',
        format_value(theirs) or "(nothing)",
    )
