from collections.abc import Sequence
from typing import Any, cast

from django import forms

from adventures.models.moderation import REASON_LENGTH
from memory.manual_edits import SUMMARY_LIMIT
from memory.models import Memory, Mind, Summary
from moderation import edits, overview
from moderation.inspection import Inspection, get_handle, name_mind
from moderation.search import SEARCH_LENGTH, Validity
from turns.errors import Invalid
from turns.models import Group, Player
from turns.models.log import TURN_TEXT_LIMIT
from turns.models.players import NAME_LENGTH

# Any other player can still be typed in.
SUGGESTED_PLAYERS = 200
CORRECT = "correct"


def make_text_field(limit: int = TURN_TEXT_LIMIT, **options: Any) -> forms.CharField:
    return forms.CharField(max_length=limit, widget=forms.Textarea({"rows": 4}), **options)


def make_date_field(label: str) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}))


class SearchForm(forms.Form):
    search = forms.CharField(required=False, max_length=SEARCH_LENGTH, widget=forms.SearchInput)


class PeriodForm(forms.Form):
    days = forms.IntegerField(min_value=1, max_value=overview.MOST_DAYS)


class PlayerForm(forms.Form):
    """Names a player by a game's id for them, or by their username."""

    player = forms.CharField(
        required=False, max_length=NAME_LENGTH, widget=forms.TextInput({"list": "players"})
    )

    def __init__(self, inspection: Inspection, data: Any) -> None:
        super().__init__(data)
        self.inspection = inspection

    def list_players(self) -> list[tuple[str, str]]:
        players = self.inspection.get_players()[:SUGGESTED_PLAYERS]
        return [(get_handle(player), player.name) for player in players]

    def clean_player(self) -> Player | None:
        handle = self.cleaned_data["player"]
        try:
            return self.inspection.find_player(handle) if handle else None
        except Invalid as error:
            raise forms.ValidationError(str(error)) from error


class TurnsForm(PlayerForm, SearchForm):
    field_order = ("search", "player")


class TimelineForm(TurnsForm):
    origin = forms.ChoiceField(choices=[("", "Any"), *Memory.Origin.choices], required=False)
    validity = forms.ChoiceField(choices=Validity.choices, required=False)
    min_importance = forms.FloatField(
        label="Importance from", required=False, min_value=0, max_value=1
    )
    since = make_date_field("From")
    until = make_date_field("To")
    pinned = forms.BooleanField(label="Pinned only", required=False)
    summary = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def clean_validity(self) -> str:
        return self.cleaned_data["validity"] or Validity.VALID

    def clean_summary(self) -> Summary | None:
        if (pk := self.cleaned_data["summary"]) is None:
            return None
        if summary := self.inspection.get_summaries().filter(pk=pk).first():
            return summary
        raise forms.ValidationError("That summary is gone.")


class NotebookForm(PlayerForm):
    group = forms.CharField(label="Or group", required=False, max_length=NAME_LENGTH)
    forgotten = forms.BooleanField(label="Struck-out lines", required=False)

    def clean_group(self) -> Group | None:
        external_id = self.cleaned_data["group"]
        try:
            return self.inspection.find_group(external_id) if external_id else None
        except Invalid as error:
            raise forms.ValidationError(str(error)) from error


class RecallForm(PlayerForm):
    field_order = ("text", "player")

    text = forms.CharField(label="Line", max_length=TURN_TEXT_LIMIT, widget=forms.SearchInput)


class IdsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Sequence[str] | None) -> list[int]:
        if len(value or ()) > edits.MOST_MEMORIES:
            raise forms.ValidationError(f"Choose at most {edits.MOST_MEMORIES} at a time.")
        number = forms.IntegerField(min_value=1, max_value=edits.HIGHEST_ID)
        return [number.clean(each) for each in value or ()]


class SelectionForm(forms.Form):
    do = forms.ChoiceField(choices=[*edits.Mark.choices, (CORRECT, CORRECT)])
    memory = IdsField(error_messages={"required": "Tick at least one memory first."})


class RetryForm(forms.Form):
    job = IdsField(required=False)


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=REASON_LENGTH,
        help_text="For the audit log, which outlives the story. Don't quote a player here.",
    )


class ErasureForm(ReasonForm):
    player = forms.CharField(help_text="The game's id for them, or their username, typed in full.")
    field_order = ("player", "reason")


class CorrectionForm(ReasonForm):
    def __init__(self, memories: Sequence[Memory], data: Any) -> None:
        super().__init__(data)
        self.memories = {f"text_{memory.pk}": memory for memory in memories}
        for name, memory in self.memories.items():
            label = f"What {name_mind(memory.mind)} remembers"
            self.fields[name] = make_text_field(label=label, initial=memory.text)
        self.order_fields(self.memories)

    def read_texts(self) -> dict[Memory, str]:
        return {memory: self.cleaned_data[name] for name, memory in self.memories.items()}


class MindsField(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, mind: Mind) -> str:
        return name_mind(mind)

    def clean(self, value: Any) -> Any:
        return super().clean(IdsField().to_python(value))


class PlantingForm(PlayerForm, ReasonForm):
    field_order = ("minds", "text", "player", "pinned", "reason")

    minds = MindsField(Mind.objects.none(), label="Who remembers it")
    text = make_text_field(label="What they remember")
    pinned = forms.BooleanField(label="Pin it, so that it is in every prompt", required=False)

    def __init__(self, inspection: Inspection, data: Any) -> None:
        super().__init__(inspection, data)
        cast(MindsField, self.fields["minds"]).queryset = inspection.get_minds()
        self.fields["player"].label = "Only with this player"
        self.fields["player"].help_text = "Leave it empty, and they may use it with anyone."


class SummaryForm(ReasonForm):
    field_order = ("text", "pinned", "reason")

    text = make_text_field(SUMMARY_LIMIT, help_text="Correcting a summary also pins it.")
    pinned = forms.BooleanField(required=False)
