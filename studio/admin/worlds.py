"""One page for a world, and the tools that go with it."""

import json
from collections import Counter
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Count, F, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST, require_safe
from unfold import widgets

from accounts.submissions import submit_once
from adventures import access, backdrops
from adventures.authoring import deletion, duplication, gossip_forecast, world_check
from adventures.lifecycle import start_playtest
from adventures.models import Card, World
from adventures.state.definition import validate_definition
from personas.models import Grapevine, Persona
from studio.admin.authoring_base import SafeDeleteAdmin
from studio.admin.base import get_user, get_worlds
from studio.admin.edit_conflicts import STATE, MergingForm
from studio.admin.pictures import RemovalsField
from studio.admin.scripts import show_script, show_script_history
from turns.database import long_work
from turns.models.players import NAME_LENGTH

SHOWN_CARDS = 12
OFFERED_ADVENTURES = 50
GOSSIP_WIDGETS = {
    "max_hops": widgets.UnfoldAdminIntegerFieldWidget,
    "pace": widgets.UnfoldAdminSelectWidget,
    "turns_per_hop": widgets.UnfoldAdminIntegerFieldWidget,
    "crosses_players": widgets.UnfoldBooleanSwitchWidget,
}
GOSSIP_FIELDS = forms.fields_for_model(
    Grapevine,
    list(GOSSIP_WIDGETS),
    widgets=GOSSIP_WIDGETS,
    labels={"max_hops": "Most retellings", "crosses_players": "Rumors cross players"},
    help_texts={"pace": "How soon a character passes on what they have learned."},
)
TOOLS = {"tester": "Card tester", "check": "Check", "draft": "Draft for me"}


class WorldForm(MergingForm):
    state_field = STATE
    max_hops = GOSSIP_FIELDS["max_hops"]
    pace = GOSSIP_FIELDS["pace"]
    turns_per_hop = GOSSIP_FIELDS["turns_per_hop"]
    crosses_players = GOSSIP_FIELDS["crosses_players"]
    chat_with = forms.ModelChoiceField(
        Persona.objects.none(),
        required=False,
        label="Opens as",
        empty_label="A story with the narrator",
        help_text="Choose one of the cast, and a new adventure opens as a private chat with them.",
        widget=widgets.UnfoldAdminSelectWidget,
    )
    backdrop = forms.FileField(
        required=False,
        help_text=f"Shown behind the story. {backdrops.UPLOAD_RULE}",
        widget=widgets.UnfoldAdminFileFieldWidget({"accept": "image/*"}),
    )
    backdrop_place = forms.CharField(
        label="Its place",
        required=False,
        max_length=NAME_LENGTH,
        help_text="One of the places above. Left empty, it is for every place without its own.",
        widget=widgets.UnfoldAdminTextInputWidget,
    )
    remove_pictures = RemovalsField()

    class Meta:
        labels = {"slug": "Address", "authors_note": "Author's note"}
        help_texts = {
            "name": "What players see in the library.",
            "slug": "The world's name in links and games. Left empty, it is made from the name.",
            "state": "What a new player begins with. An adventure keeps the one it began with.",
        }

    def prepare_fields(self) -> None:
        self.fields["slug"].required = False
        if self.instance.pk:
            cast = self.instance.personas.order_by("name")
            self.fields["chat_with"].queryset = cast  # type: ignore[attr-defined]
            # A merge stores the initial value as it is, so an id wouldn't do.
            self.initial["chat_with"] = self.instance.chat_with
        rules = gossip_forecast.get_rules(self.instance)
        self.initial.update(forms.model_to_dict(rules, list(GOSSIP_FIELDS)))

    def clean_slug(self) -> str:
        name = self.cleaned_data.get("name", "")
        return (
            self.cleaned_data["slug"] or self.instance.slug or duplication.choose_world_slug(name)
        )

    def clean_backdrop(self) -> bytes | None:
        upload = self.cleaned_data["backdrop"]
        return backdrops.encode_backdrop(upload) if upload else None

    def clean_state(self) -> Any:
        if not self.cleaned_data["state"]:
            return {}
        json.loads(self.data["state"], object_pairs_hook=_refuse_repeated_names)
        # Before the merge, which needs rows that make sense.
        validate_definition(self.cleaned_data["state"])
        return self.cleaned_data["state"]

    def save_gossip(self) -> None:
        rules = {name: self.cleaned_data[name] for name in GOSSIP_FIELDS}
        if any(value != self.initial[name] for name, value in rules.items()):
            Grapevine.objects.update_or_create(world=self.instance, defaults=rules)


def _refuse_repeated_names(pairs: list[tuple[str, Any]]) -> None:
    for name, times in Counter(" ".join(name.split()) for name, _ in pairs).most_common(1):
        if times > 1:
            raise forms.ValidationError(f"Two rows are named “{name}”. Rename or remove one.")


def count_parts(model: type[Card] | type[Persona]) -> Subquery:
    parts = model.objects.filter(world=OuterRef("pk")).values("world")
    return Subquery(parts.annotate(count=Count("*")).values("count"))


@admin.register(World)
class WorldAdmin(SafeDeleteAdmin):
    form = WorldForm
    change_form_template = "admin/studio/world.html"
    list_before_template = "admin/studio/_new_world.html"
    list_display = ("name", "visibility", "card_count", "cast_count", "owner", "updated_at")
    list_filter = ("visibility",)
    list_select_related = ("owner",)
    search_fields = ("name", "slug")
    counted_fields = World.OVERRIDABLE
    fieldsets = (
        (
            "Story",
            {"fields": ("name", "description", "opening", "chat_with", ("visibility", "slug"))},
        ),
        ("Narrator", {"fields": (*World.OVERRIDABLE, "layout")}),
        (
            "Places and starting state",
            {"fields": ("places", ("backdrop", "backdrop_place"), "state", "clock")},
        ),
        (
            "Rules for gossip",
            {"fields": (("max_hops", "pace", "turns_per_hop"), "crosses_players", "hide_rumors")},
        ),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[World]:
        return get_worlds(request).annotate(
            card_count=count_parts(Card), cast_count=count_parts(Persona)
        )

    @admin.display(description="Cards")
    def card_count(self, world: Any) -> int:
        return world.card_count or 0

    @admin.display(description="Cast")
    def cast_count(self, world: Any) -> int:
        return world.cast_count or 0

    def get_urls(self) -> list[URLPattern]:
        def route(pattern: str, name: str, view: Any, **more: str) -> URLPattern:
            guarded = self.admin_site.admin_view(view)
            return path(pattern, guarded, more, name=f"adventures_world_{name}")

        tool = require_safe(self.show_tool)
        duplicate = long_work()(submit_once(self.duplicate))
        return [
            route("draft/", "draft_new", require_safe(self.show_new_draft)),
            route(
                "<int:object_id>/playtest/", "playtest", require_POST(submit_once(self.playtest))
            ),
            route("<int:object_id>/duplicate/", "duplicate", require_POST(duplicate)),
            route("<int:object_id>/script/", "script", require_safe(partial(show_script, self))),
            route(
                "<int:object_id>/script/history/",
                "script_history",
                partial(show_script_history, self),
            ),
            *(route(f"<int:object_id>/{name}/", name, tool, name_of_tool=name) for name in TOOLS),
            *super().get_urls(),
        ]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context["show_save_and_add_another"] = context["show_save_and_continue"] = False
        if world := context["original"]:
            context |= {
                "cards": world.cards.order_by("-updated_at")[:SHOWN_CARDS],
                "cast": world.personas.annotate(version=F("portrait__version")).order_by("name"),
                "backdrops": world.backdrops.defer("image").order_by("place"),
                "always_on_tokens": world_check.count_always_on(world),
            }
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: World, form: Any, change: bool) -> None:
        if not change:
            obj.owner = get_user(request)
        super().save_model(request, obj, form, change)
        form.save_gossip()
        obj.backdrops.filter(pk__in=form.cleaned_data["remove_pictures"]).delete()
        place, image = form.cleaned_data["backdrop_place"], form.cleaned_data["backdrop"]
        if image and backdrops.set_backdrops(obj, {place: image}):
            messages.warning(request, f"{backdrops.TOO_MANY} This one was left out.")

    def response_change(self, request: HttpRequest, obj: World, *args: Any) -> HttpResponse:
        if "_playtest" in request.POST:
            return self.playtest(request, str(obj.pk))
        messages.success(request, f"Saved “{obj}”.")
        return redirect("admin:adventures_world_change", obj.pk)

    response_add = response_change

    def delete_model(self, request: HttpRequest, obj: World) -> None:
        deletion.delete_world(obj, by=get_user(request))

    def playtest(self, request: HttpRequest, object_id: str) -> HttpResponse:
        adventure = start_playtest(self.get_subject(request, object_id), get_user(request))
        return redirect("play", adventure.pk)

    def duplicate(self, request: HttpRequest, object_id: str) -> HttpResponse:
        twin = duplication.duplicate_world(
            self.get_subject(request, object_id), owner=get_user(request)
        )
        messages.success(request, "This is the copy. It is a draft.")
        return redirect("admin:adventures_world_change", twin.pk)

    def show_tool(self, request: HttpRequest, object_id: str, name_of_tool: str) -> HttpResponse:
        world = self.get_subject(request, object_id)
        adventures = access.get_overseen_adventures(get_user(request)).filter(world=world)
        return self.render_page(
            request,
            name_of_tool,
            title=TOOLS[name_of_tool],
            original=world,
            adventures=adventures.order_by("-played_at")[:OFFERED_ADVENTURES],
        )

    def show_new_draft(self, request: HttpRequest) -> HttpResponse:
        self.require_creator(request)
        return self.render_page(request, "draft", title="Draft a world")
