"""Personas: their traits, their lock, their pictures, and a test chat beside the form."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from unfold.widgets import UnfoldAdminFileFieldWidget, UnfoldBooleanSwitchWidget

from adventures import access
from adventures.authoring import deletion, duplication
from personas import authoring, portraits, sprites
from personas.models import Breach, Persona, Portrait, Sprite
from personas.models.personas import NARRATOR_SLUG
from studio.admin.authoring_base import SafeDeleteAdmin
from studio.admin.base import get_user, get_worlds
from studio.admin.edit_conflicts import MergingForm, read_seen_digests
from studio.admin.fields import PassagesField, WorldFilter
from studio.admin.pictures import RemovalsField, SpritesField
from studio.admin.regex_scripts import RegexScriptsField

SHOWN_BREACHES = 5


class PersonaForm(MergingForm):
    upload = forms.FileField(
        label="Portrait",
        required=False,
        help_text=portraits.UPLOAD_RULE,
        widget=UnfoldAdminFileFieldWidget({"accept": "image/*"}),
    )
    remove_portrait = forms.BooleanField(required=False, widget=UnfoldBooleanSwitchWidget)
    sprite_files = SpritesField()
    remove_pictures = RemovalsField()
    alternate_greetings = PassagesField(
        required=False,
        help_text="Others that a player can page through. Put a line with [next] between two.",
    )
    regex_scripts = RegexScriptsField(
        required=False,
        help_text="Each finds text and replaces it. $1 stands for the first group, and {{match}} "
        "for all that was found. Empty its Find to remove a script.",
    )

    class Meta:
        labels = {"slug": "Address"}
        help_texts = {
            "name": "What players call them.",
            "slug": "Their name in cards and games. Left empty, it is made from the name.",
            "locked": "Play never changes who they are, and neither can this form until you "
            "switch the lock off and save.",
        }

    def prepare_fields(self) -> None:
        self.initial["regex_scripts"] = self.instance.regex_scripts
        self.fields["regex_scripts"].widget.stored = self.instance.regex_scripts
        if "slug" in self.fields:
            self.fields["slug"].required = False
        self.fields["talkativeness"].required = False
        # Disabled along with the traits. As a read-only field, the admin would show it as JSON.
        self.fields["alternate_greetings"].disabled = "name" not in self.fields

    def clean_talkativeness(self) -> float:
        given: float | None = self.cleaned_data["talkativeness"]
        return self.instance.talkativeness if given is None else given

    def clean_upload(self) -> bytes | None:
        upload = self.cleaned_data["upload"]
        return portraits.encode_portrait(upload) if upload else None

    def clean(self) -> dict[str, Any]:
        cleaned = super().clean()
        if cleaned.get("slug") == "" and {"world", "name"} <= cleaned.keys():
            taken = {NARRATOR_SLUG, *cleaned["world"].personas.values_list("slug", flat=True)}
            cleaned["slug"] = duplication.choose_slug(cleaned["name"], taken.__contains__)
        if self.instance.locked and "name" in self.fields:
            raise forms.ValidationError(
                "Edit conflict: someone locked this persona while you were writing. Your text is "
                "still here. Unlock the persona in another tab, and save again."
            )
        return cleaned


@admin.register(Persona)
class PersonaAdmin(SafeDeleteAdmin):
    form = PersonaForm
    change_form_template = "admin/studio/persona.html"
    actions = ("lock", "unlock", "delete_selected")
    list_display = ("persona", "archetype", "world", "place", "lock_state")
    list_filter = (WorldFilter, "locked")
    list_before_template = "admin/studio/_list_world.html"
    list_select_related = ("world", "locked_by")
    ordering = ("name", "pk")
    search_fields = ("name", "slug", "archetype")
    counted_fields = (
        *("description", "personality", "scenario", "example_lines", "goals"),
        *("private_knowledge", "gossip", "never_say", "system_prompt", "post_history_instructions"),
        "note",
    )
    fieldsets = (
        (None, {"fields": (("name", "archetype"), ("world", "slug"), "locked")}),
        (
            "Who they are",
            {
                "fields": (
                    *("description", "personality", ("place", "pinned")),
                    *(("stubbornness", "discretion"), ("attachment_style", "talkativeness")),
                    ("upload", "remove_portrait"),
                    "sprite_files",
                )
            },
        ),
        (
            "How they speak",
            {"fields": ("tone", "greeting", "example_lines", "never_say", "fallback_line")},
        ),
        ("What players don't see", {"fields": ("goals", "private_knowledge", "gossip")}),
        (
            "For private chats",
            {
                "classes": ("collapse",),
                "fields": (
                    *("nickname", "scenario", "alternate_greetings"),
                    *("system_prompt", "post_history_instructions"),
                    *("note", ("note_depth", "note_role")),
                ),
            },
        ),
        ("Find and replace", {"classes": ("collapse",), "fields": ("regex_scripts",)}),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Persona]:
        personas = Persona.objects.filter(world__in=get_worlds(request))
        return personas.annotate(version=F("portrait__version")).order_by(*self.ordering)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        if obj is None:
            return ()
        # A page that was opened before the lock changed is read as it was shown.
        seen = read_seen_digests(request.POST)
        is_held = "name" not in seen if seen else obj.locked
        # Cards, rumors and games refer to a persona by its world and slug.
        return ("world", "slug", *(Persona.TRAITS if is_held else ()))

    @admin.display(ordering="name")
    def persona(self, persona: Persona) -> str:
        return render_to_string("admin/studio/_face.html", {"persona": persona, "named": True})

    @admin.display(description="Lock", ordering="locked")
    def lock_state(self, persona: Persona) -> str:
        return render_to_string("admin/studio/_lock.html", {"persona": persona})

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context["show_save_and_continue"] = False
        context["traits"] = " ".join(Persona.TRAITS)
        breaches = Breach.objects.filter(
            character__persona__in=[context["original"]],
            character__adventure__in=access.get_overseen_adventures(get_user(request)),
        )
        context["sprites"] = (
            Sprite.objects.filter(persona__in=[context["original"]])
            .defer("image")
            .order_by("emote")
        )
        context["breaches"] = breaches.order_by("-pk")[:SHOWN_BREACHES]
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Persona, form: Any, change: bool) -> None:
        if obj.locked != (change and form.initial["locked"]):
            authoring.mark_lock(obj, obj.locked, by=get_user(request))
        obj.regex_scripts = form.cleaned_data["regex_scripts"]
        super().save_model(request, obj, form, change)
        if image := form.cleaned_data["upload"]:
            portraits.set_portrait(obj, image)
        elif form.cleaned_data["remove_portrait"]:
            Portrait.objects.filter(persona=obj).delete()
        obj.sprites.filter(pk__in=form.cleaned_data["remove_pictures"]).delete()
        added = form.cleaned_data["sprite_files"]
        if sprites.set_sprites(obj, added.images):
            messages.warning(request, f"{sprites.TOO_MANY} The rest were left out.")
        for warning in added.warnings:
            messages.warning(request, warning)

    def response_change(self, request: HttpRequest, obj: Persona, *args: Any) -> HttpResponse:
        messages.success(request, f"Saved “{obj}”.")
        if "_addanother" in request.POST:
            return redirect(reverse("admin:personas_persona_add", query={"world": obj.world_id}))
        return redirect("admin:personas_persona_change", obj.pk)

    response_add = response_change

    def delete_model(self, request: HttpRequest, obj: Persona) -> None:
        deletion.delete_persona(obj, by=get_user(request))

    @admin.action(description="Lock")
    def lock(self, request: HttpRequest, personas: QuerySet[Persona]) -> None:
        changed = authoring.set_locks(personas, True, by=get_user(request))
        messages.success(request, f"Personas locked: {len(changed)}.")

    @admin.action(description="Unlock")
    def unlock(self, request: HttpRequest, personas: QuerySet[Persona]) -> None:
        changed = authoring.set_locks(personas, False, by=get_user(request))
        messages.success(request, f"Personas unlocked: {len(changed)}.")
