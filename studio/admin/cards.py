"""Story cards: a list that stays quick with thousands, and a form with the rare parts folded."""

import re
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.text import Truncator
from unfold.widgets import UnfoldAdminTextInputWidget

from accounts.submissions import submit_once
from adventures.authoring.bulk_cards import change_cards, delete_cards, duplicate_cards
from adventures.models import Card, World
from adventures.state.patches import validate_conditions
from adventures.triggers.checks import check_conditions
from personas.models.personas import NARRATOR_SLUG
from studio.admin.authoring_base import AuthoringAdmin
from studio.admin.base import get_user, get_worlds
from studio.admin.edit_conflicts import MergingForm
from studio.admin.fields import KeysField, KnownToField, WorldFilter
from studio.admin.state_rows import StateRowsField
from turns.models.players import NAME_LENGTH

EXCERPT_LENGTH = 90
ID = re.compile(r"[0-9]{1,18}")
ROW_ID = re.compile(r"form-\d+-id")
ROW_CELL = re.compile(r"((?:initial-)?form-)(\d+)(-\w+)")
KEY_FIELDS = {"keys", "secondary_keys"}
CONDITIONS_HELP = (
    "All rows must hold. A quest is active, done or failed. A number is exact, or written as >2 or "
    "<5. Save to get more rows."
)


class WorldPartForm(MergingForm):
    """For what has keys, and rows about the state of its world: a card or a trigger."""

    def prepare_fields(self) -> None:
        for name in KEY_FIELDS:
            self.fields[name].stored = getattr(self.instance, name)  # type: ignore[attr-defined]
        if world := self.find_world():
            for field in self.fields.values():
                if isinstance(field, StateRowsField):
                    field.use_world(world.state)

    def find_world(self) -> World | None:
        if "world" not in self.fields:
            return self.instance.world
        try:
            return self.fields["world"].clean(self.data.get("world", self.initial.get("world")))
        except forms.ValidationError:
            return None

    def clean(self) -> dict[str, Any]:
        # A space beside a key counts only where keys match inside words.
        if not self.cleaned_data.get("match_inside_words"):
            for name in self.cleaned_data.keys() & KEY_FIELDS:
                self.cleaned_data[name] = [key.strip() for key in self.cleaned_data[name]]
        return super().clean()


class CardForm(WorldPartForm):
    keys = KeysField(
        help_text="One to a line, or with commas between. The card is sent when one comes up in "
        "the last few turns. A key is a word, a phrase, or a /regular expression/."
    )
    secondary_keys = KeysField(help_text="They narrow down when the card fires.")
    known_to = KnownToField(help_text="With nobody ticked, it is common knowledge.")
    requires = StateRowsField(
        label="Only while", help_text=CONDITIONS_HELP, validators=[validate_conditions]
    )

    class Meta:
        help_texts = {
            "title": "For you to find it by. The model never sees it.",
            "text": "What the model is told. Name the subject in it.",
            "enabled": "A card that is off is never sent.",
            "case_sensitive": "The key “Rose” isn't found in “a rose”.",
        }

    def prepare_fields(self) -> None:
        super().prepare_fields()
        readers = {slug: slug for slug in self.instance.known_to} | {NARRATOR_SLUG: "The narrator"}
        if world := self.find_world():
            readers |= dict(world.personas.order_by("name").values_list("slug", "name"))
        self.fields["known_to"].choices = list(readers.items())  # type: ignore[attr-defined]

    def clean_requires(self) -> dict[str, Any]:
        requires: dict[str, Any] = self.cleaned_data["requires"]
        if requires and (faults := check_conditions(requires, self.find_world())):
            raise forms.ValidationError(faults)
        return requires


class RowForm(forms.ModelForm):
    """A row of the list. A cell that wasn't touched keeps what is stored, which may be newer."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.show_hidden_initial = True

    def clean(self) -> dict[str, Any]:
        untouched = self.initial.keys() - {"id", *self.changed_data}
        return self.cleaned_data | {name: self.initial[name] for name in untouched}


class TypeForm(forms.Form):
    type = forms.CharField(
        label="New type", max_length=NAME_LENGTH, required=False, widget=UnfoldAdminTextInputWidget
    )


@admin.register(Card)
class CardAdmin(AuthoringAdmin):
    form = CardForm
    actions = ("enable", "disable", "retype", "duplicate", "delete_selected")
    list_display = ("card", "key_list", "excerpt", "type", "enabled", "always_on", "priority")
    list_editable = ("type", "enabled", "always_on", "priority")
    list_filter = (WorldFilter, "type", "enabled", "always_on")
    list_before_template = "admin/studio/_list_world.html"
    list_fullwidth = True
    list_per_page = 25
    ordering = ("title", "pk")
    search_fields = ("title", "text", "keys", "notes")
    counted_fields = ("text",)
    fieldsets = (
        (None, {"fields": ("world", ("title", "type"), "text", "keys", ("enabled", "always_on"))}),
        ("Who knows it", {"fields": ("known_to",)}),
        *(
            (title, {"fields": fields, "classes": ("collapse",)})
            for title, fields in {
                "How keys match": (
                    ("secondary_keys", "secondary_logic"),
                    ("case_sensitive", "wildcards"),
                    ("match_inside_words", "phrases_inside_words"),
                    ("scan_depth", "scan_characters"),
                ),
                "Game state": ("requires",),
                "Order, chance and timing": (
                    ("priority", "order", "probability"),
                    ("sticky", "cooldown", "delay"),
                    ("prompt_position", "prompt_depth", "prompt_role"),
                    ("inclusion_group", "group_weight"),
                    ("group_override", "group_scoring"),
                ),
                "Cards that fire cards": (
                    ("fires_others", "exclude_recursion"),
                    "delay_until_recursion",
                ),
                "Notes": ("notes",),
            }.items()
        ),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Card]:
        return Card.objects.filter(world__in=get_worlds(request)).order_by(*self.ordering)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("world",) if obj else ()

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if "_save" in request.POST and self.has_change_permission(request):
            request.POST = self._drop_deleted_rows(request)  # type: ignore[assignment]
        return super().changelist_view(request, extra_context)

    def _drop_deleted_rows(self, request: HttpRequest) -> QueryDict:
        """Renumber the list's rows without those deleted meanwhile, which would fail them all."""
        ids = {
            key: str(pk)
            for key, pk in request.POST.items()
            if ROW_ID.fullmatch(key) and ID.fullmatch(str(pk))
        }
        found = self.get_queryset(request).filter(pk__in=ids.values()).values_list("pk", flat=True)
        existing = set(map(str, found))
        kept = [key.split("-")[1] for key, pk in ids.items() if pk in existing]
        if len(kept) == len(ids):
            return request.POST
        messages.warning(request, f"Cards that someone deleted meanwhile: {len(ids) - len(kept)}.")
        numbers = {old: new for new, old in enumerate(kept)}
        posted = QueryDict(mutable=True)
        for key, values in request.POST.lists():
            if (cell := ROW_CELL.fullmatch(key)) is None:
                posted.setlist(key, values)
            elif cell[2] in numbers:
                posted.setlist(f"{cell[1]}{numbers[cell[2]]}{cell[3]}", values)
        posted["form-TOTAL_FORMS"] = posted["form-INITIAL_FORMS"] = str(len(kept))
        return posted

    def get_changelist_form(self, request: HttpRequest, **kwargs: Any) -> Any:
        return super().get_changelist_form(request, form=RowForm, **kwargs)

    @admin.display(ordering="title")
    def card(self, card: Card) -> str:
        return Truncator(str(card)).chars(EXCERPT_LENGTH)

    @admin.display(description="Keys")
    def key_list(self, card: Card) -> str:
        return Truncator(", ".join(card.keys)).chars(EXCERPT_LENGTH)

    @admin.display(description="Text")
    def excerpt(self, card: Card) -> str:
        return Truncator(card.text[: EXCERPT_LENGTH * 2]).chars(EXCERPT_LENGTH)

    def delete_model(self, request: HttpRequest, obj: Card) -> None:
        delete_cards(Card.objects.filter(pk=obj.pk), by=get_user(request))

    @admin.action(description="Enable")
    def enable(self, request: HttpRequest, cards: QuerySet[Card]) -> None:
        count = change_cards(cards, by=get_user(request), enabled=True)
        messages.success(request, f"Cards enabled: {count:,}.")

    @admin.action(description="Disable")
    def disable(self, request: HttpRequest, cards: QuerySet[Card]) -> None:
        count = change_cards(cards, by=get_user(request), enabled=False)
        messages.success(request, f"Cards disabled: {count:,}.")

    @admin.action(description="Duplicate")
    def duplicate(self, request: HttpRequest, cards: QuerySet[Card]) -> HttpResponse | None:
        @submit_once
        def make_copies(request: HttpRequest) -> HttpResponse:
            count = duplicate_cards(cards, by=get_user(request))
            messages.success(request, f"Cards duplicated: {count:,}.")
            return redirect(request.get_full_path())

        return make_copies(request) if cards.exists() else None

    @admin.action(description="Change type…")
    def retype(self, request: HttpRequest, cards: QuerySet[Card]) -> HttpResponse | None:
        form = TypeForm(request.POST if "post" in request.POST else None)
        if not form.is_valid():
            return self._confirm(request, cards, "Change the type of", form)
        count = change_cards(cards, by=get_user(request), **form.cleaned_data)
        messages.success(request, f"Cards retyped: {count:,}.")
        return None

    @admin.action(description="Delete…")
    def delete_selected(self, request: HttpRequest, cards: QuerySet[Card]) -> HttpResponse | None:
        if "post" not in request.POST:
            return self._confirm(request, cards, "Delete")
        messages.success(request, f"Cards deleted: {delete_cards(cards, by=get_user(request)):,}.")
        return None

    def _confirm(
        self, request: HttpRequest, cards: QuerySet[Card], verb: str, form: forms.Form | None = None
    ) -> HttpResponse:
        selected = request.POST.getlist(ACTION_CHECKBOX_NAME)
        return self.render_page(
            request, "confirm_cards", title=verb, cards=cards, form=form, selected=selected
        )
