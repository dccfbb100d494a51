from collections.abc import Sequence
from typing import Any

from django import forms

MAX_NAME_CHARACTERS = 120
MAX_ANSWER_CHARACTERS = 500
MAX_PREMISE_CHARACTERS = 2_000


class SearchForm(forms.Form):
    q = forms.CharField(required=False, max_length=200)


class PremiseForm(forms.Form):
    premise = forms.CharField(
        label="Your premise",
        label_suffix="",
        max_length=MAX_PREMISE_CHARACTERS,
        widget=forms.TextInput(
            {
                "placeholder": "You keep a lighthouse, and tonight the sea is gone.",
                "autocomplete": "off",
            }
        ),
    )


class QuestionsForm(forms.Form):
    """Asks each of a world's questions."""

    def __init__(self, *args: Any, questions: Sequence[str], **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)
        # Numbered, because a question is free text and can't be a field's name.
        self.questions = {f"answer_{number}": text for number, text in enumerate(questions, 1)}
        for name, question in self.questions.items():
            self.fields[name] = forms.CharField(label=question, max_length=MAX_ANSWER_CHARACTERS)

    def get_answers(self) -> dict[str, str]:
        return {question: self.cleaned_data[name] for name, question in self.questions.items()}


class RenameForm(forms.Form):
    name = forms.CharField(
        label_suffix="", max_length=MAX_NAME_CHARACTERS, widget=forms.TextInput({"autofocus": True})
    )
