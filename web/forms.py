from collections.abc import Sequence

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict
from django.utils.translation import gettext, gettext_lazy

from adventures.lifecycle import ANSWER_LIMIT, NAME_QUESTION
from adventures.profiles import asks_name
from personas.models import Profile
from turns.models.players import NAME_LENGTH

PREMISE_LIMIT = 2_000
SEARCH_LIMIT = 200


class SearchForm(forms.Form):
    q = forms.CharField(required=False, max_length=SEARCH_LIMIT)


class PremiseForm(forms.Form):
    premise = forms.CharField(
        label=gettext_lazy("Your premise"),
        label_suffix="",
        max_length=PREMISE_LIMIT,
        widget=forms.TextInput(
            {
                "placeholder": gettext_lazy("You keep a lighthouse, and tonight the sea is gone."),
                "autocomplete": "off",
            }
        ),
    )


class QuestionsForm(forms.Form):
    """Asks each of a world's questions, the player's name first. A profile answers that one."""

    def __init__(
        self, data: QueryDict | None, *, questions: Sequence[str], profiles: QuerySet[Profile]
    ) -> None:
        super().__init__(data, label_suffix="")
        if profiles:
            self.fields["profile"] = _offer_profiles(profiles)
        questions = sorted(questions, key=lambda text: not asks_name(text))
        # Numbered, because a question is free text and can't be a field's name.
        self.questions = {f"answer_{number}": text for number, text in enumerate(questions, 1)}
        for name, question in self.questions.items():
            self.fields[name] = forms.CharField(
                label=gettext(question) if question == NAME_QUESTION else question,
                max_length=ANSWER_LIMIT,
            )
            if profiles and asks_name(question):
                self.fields[name].required = data is not None and not data.get("profile")
                self.fields[name].widget.attrs["data-asks-name"] = True

    def get_answers(self) -> dict[str, str]:
        return {question: self.cleaned_data[name] for name, question in self.questions.items()}


class ProfileForm(forms.ModelForm):
    class Meta:
        model = Profile
        fields = Profile.FIELDS
        labels = {
            "name": gettext_lazy("Name"),
            "pronouns": gettext_lazy("Pronouns"),
            "appearance": gettext_lazy("Appearance"),
        }
        help_texts = {"appearance": gettext_lazy("What anyone in the room would see.")}
        widgets = {"appearance": forms.Textarea({"rows": 3, "dir": "auto"})}


class JoinForm(ProfileForm):
    """Asks a guest who they play: one of their profiles, or someone new."""

    def __init__(self, data: QueryDict | None, *, profiles: QuerySet[Profile]) -> None:
        super().__init__(data, label_suffix="")
        self.fields["name"].label = gettext_lazy("Your name in the story")
        if profiles:
            self.fields = {"profile": _offer_profiles(profiles), **self.fields}
            self.fields["name"].required = data is not None and not data.get("profile")
            for field in Profile.FIELDS:
                self.fields[field].widget.attrs["data-asks-name"] = True

    def get_profile(self) -> dict[str, str]:
        profile = self.cleaned_data.get("profile") or self.instance
        return {field: getattr(profile, field) for field in Profile.FIELDS}


class RenameForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Name"),
        label_suffix="",
        max_length=NAME_LENGTH,
        widget=forms.TextInput({"autofocus": True}),
    )


def _offer_profiles(profiles: QuerySet[Profile]) -> forms.Field:
    return forms.ModelChoiceField(
        profiles,
        label=gettext_lazy("Play as"),
        required=False,
        blank=True,
        empty_label=gettext_lazy("Someone new"),
        widget=forms.RadioSelect,
        initial="",
    )
