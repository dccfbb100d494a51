"""Triggers, written as a sentence: when someone believes this, and the game is so, do that."""

from copy import copy
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator
from unfold.widgets import UnfoldAdminSelectWidget

from adventures.authoring.duplication import choose_slug
from adventures.models import Trigger
from adventures.state.patches import describe_patch, validate_conditions, validate_effects
from adventures.triggers.checks import find_faults
from studio.admin.authoring_base import AuthoringAdmin
from studio.admin.base import get_worlds
from studio.admin.cards import CONDITIONS_HELP, EXCERPT_LENGTH, WorldPartForm
from studio.admin.fields import KeysField, WorldFilter
from studio.admin.state_rows import StateRowsField


class TriggerForm(WorldPartForm):
    npc = forms.ChoiceField(label="Who", required=False, widget=UnfoldAdminSelectWidget)
    keys = KeysField(
        label="Believes something about",
        help_text="One key to a line, or with commas between. As on a card, a key is a word, a "
        "phrase, or a /regular expression/.",
    )
    secondary_keys = KeysField(help_text="They narrow down which beliefs count.")
    requires = StateRowsField(
        label="Only while", help_text=CONDITIONS_HELP, validators=[validate_conditions]
    )
    state = StateRowsField(
        label="Change",
        has_differences=True,
        validators=[validate_effects],
        help_text="A quest becomes active, done or failed. For an item, stat or skill, give the "
        "new amount, or a difference such as +2 or -1. Save to get more rows.",
    )

    class Meta:
        labels = {"route": "Having learned it", "text": "Tell the player", "slug": "Name for games"}
        help_texts = {
            "title": "The player sees it when the trigger fires.",
            "slug": "Games know it by this. Left empty, it is made from the title.",
            "route": "A rumor that a character starts would otherwise fire it too.",
            "text": "Shown under the turn. The model never sees it.",
        }

    def prepare_fields(self) -> None:
        super().prepare_fields()
        self.fields["slug"].required = False
        cast = {"": "Any character"} | ({npc: npc} if (npc := self.instance.npc) else {})
        if world := self.find_world():
            cast |= dict(world.personas.order_by("name").values_list("slug", "name"))
        self.fields["npc"].choices = list(cast.items())  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        cleaned = super().clean()
        if self.errors or not (world := self.find_world()):
            return cleaned
        cleaned["slug"] = (cleaned["slug"] or self.instance.slug) or choose_slug(
            cleaned["title"] or " ".join(cleaned["keys"][:1]),
            lambda slug: world.triggers.filter(slug=slug).exists(),
        )
        trigger = copy(self.instance)
        for name, value in cleaned.items():
            setattr(trigger, name, value)
        for name, messages in find_faults(trigger).items():
            self.add_error(name, forms.ValidationError(messages))
        return cleaned


@admin.register(Trigger)
class TriggerAdmin(AuthoringAdmin):
    form = TriggerForm
    change_form_template = "admin/studio/trigger.html"
    list_display = ("trigger", "who", "key_list", "changes", "enabled")
    list_filter = (WorldFilter, "enabled")
    list_before_template = "admin/studio/_list_world.html"
    list_fullwidth = True
    ordering = ("pk",)
    search_fields = ("title", "slug", "keys", "text")
    fieldsets = (
        (None, {"fields": ("world", ("title", "slug"), "enabled")}),
        ("When", {"fields": (("npc", "route"), "keys", ("secondary_keys", "secondary_logic"))}),
        ("And the game is like this", {"fields": ("requires",)}),
        ("Then", {"fields": ("state", "text")}),
        (
            "How keys match",
            {
                "fields": (("case_sensitive", "wildcards"), "match_inside_words"),
                "classes": ("collapse",),
            },
        ),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Trigger]:
        return Trigger.objects.filter(world__in=get_worlds(request)).order_by(*self.ordering)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("world",) if obj else ()

    @admin.display(ordering="title")
    def trigger(self, trigger: Trigger) -> str:
        return Truncator(str(trigger)).chars(EXCERPT_LENGTH)

    @admin.display(description="When", ordering="npc")
    def who(self, trigger: Trigger) -> str:
        return trigger.npc or "anyone"

    @admin.display(description="Believes something about")
    def key_list(self, trigger: Trigger) -> str:
        return Truncator(", ".join(trigger.keys)).chars(EXCERPT_LENGTH)

    @admin.display(description="Then")
    def changes(self, trigger: Trigger) -> str:
        return Truncator("; ".join(describe_patch(trigger.state))).chars(EXCERPT_LENGTH)
