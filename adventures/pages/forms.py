from collections.abc import Sequence

from django import forms
from django.http import QueryDict

from adventures.lifecycle import ANSWER_LIMIT
from adventures.worlds.questions import find_player_name
from turns.models.players import NAME_LENGTH

PREMISE_LIMIT = 2_000
SEARCH_LIMIT = 200


class SearchForm(forms.Form):
    q = forms.CharField(required=False, max_length=SEARCH_LIMIT)


class PremiseForm(forms.Form):
    premise = forms.CharField(
        label="Your premise",
        label_suffix="",
        max_length=PREMISE_LIMIT,
        widget=forms.TextInput(
            {
                "placeholder": "You keep a lighthouse, and tonight the sea is gone.",
                "autocomplete": "off",
            }
        ),
    )


class QuestionsForm(forms.Form):
    """Asks each of a world's questions, the player's name first."""

    def __init__(self, data: QueryDict | None, *, questions: Sequence[str]) -> None:
        super().__init__(data, label_suffix="")
        questions = sorted(questions, key=lambda text: not find_player_name({text: text}))
        # Numbered, because a question is free text and can't be a field's name.
        self.questions = {f"answer_{number}": text for number, text in enumerate(questions, 1)}
        for name, question in self.questions.items():
            self.fields[name] = forms.CharField(label=question, max_length=ANSWER_LIMIT)

    def get_answers(self) -> dict[str, str]:
        return {question: self.cleaned_data[name] for name, question in self.questions.items()}


class RenameForm(forms.Form):
    name = forms.CharField(
        label_suffix="", max_length=NAME_LENGTH, widget=forms.TextInput({"autofocus": True})
    )
