from typing import Any, cast

from django import forms
from django.contrib import admin
from django.db import models
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from unfold.admin import TabularInline

from accounts.models import User
from adventures.admin.base import CreatorAdmin, get_worlds
from personas import portraits
from personas.models import Link, Persona, Portrait


class PersonaForm(forms.ModelForm):
    upload = forms.FileField(label="New portrait", required=False, help_text=portraits.UPLOAD_RULE)
    remove_portrait = forms.BooleanField(required=False)

    def clean_upload(self) -> bytes | None:
        upload = self.cleaned_data["upload"]
        return portraits.encode_portrait(upload) if upload else None


class LinkForm(forms.ModelForm):
    def clean_hearer(self) -> Persona:
        # An inline compares only the rows on its page, which may be older than the database.
        hearer = self.cleaned_data["hearer"]
        others = hearer.incoming_links.exclude(pk=self.instance.pk)
        if others.filter(teller=self.instance.teller_id).exists():
            raise forms.ValidationError(f"There is already a link to {hearer}.")
        return hearer


class LinkInline(TabularInline):
    model = Link
    form = LinkForm
    fk_name = "teller"
    extra = 1
    verbose_name_plural = "Whom they tell"

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Allow it to whoever reached the persona's page."""
        return True

    has_add_permission = has_change_permission = has_delete_permission = has_view_permission

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        formset: Any = super().get_formset(request, obj, **kwargs)
        others = obj.world.personas.exclude(pk=obj.pk)
        formset.form.base_fields["hearer"].queryset = others.order_by("name")
        return formset


@admin.register(Persona)
class PersonaAdmin(CreatorAdmin):
    form = PersonaForm
    formfield_overrides = {models.TextField: {"widget": forms.Textarea({"rows": 4, "cols": 80})}}
    list_display = ("name", "world", "archetype", "place", "locked")
    list_filter = (("world", admin.RelatedOnlyFieldListFilter), "locked")
    list_select_related = ("world",)
    search_fields = ("name", "slug", "archetype")
    fieldsets = (
        (None, {"fields": ("world", "slug", "place", "picture", "upload", "remove_portrait")}),
        (
            "Lock",
            {
                "fields": ("locked", "locked_at", "locked_by"),
                "description": "To change a locked persona's traits, unlock it and save first.",
            },
        ),
        ("Traits", {"fields": Persona.TRAITS}),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Persona]:
        return Persona.objects.filter(world__in=get_worlds(request))

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        # Cards, rumors and games refer to a persona by its world and slug.
        identity = ("world", "slug") if obj else ()
        traits = Persona.TRAITS if obj and obj.locked else ()
        return ("picture", "locked_at", "locked_by", *identity, *traits)

    def get_inlines(self, request: HttpRequest, obj: Any = None) -> Any:
        return [LinkInline] if obj else []

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        kwargs |= {"queryset": get_worlds(request), "required": True}
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    @admin.display(description="Portrait")
    def picture(self, persona: Persona) -> str:
        if not hasattr(persona, "portrait"):
            return "None. Players see a monogram."
        path = reverse("portrait", args=[persona.pk, persona.portrait.version])
        return format_html('<img src="{}" alt="{}" width="96" height="96">', path, persona.portrait)

    def save_model(self, request: HttpRequest, obj: Persona, form: Any, change: bool) -> None:
        if "locked" in form.changed_data:
            obj.locked_at = timezone.now() if obj.locked else None
            obj.locked_by = cast(User, request.user) if obj.locked else None
        super().save_model(request, obj, form, change)
        if image := form.cleaned_data["upload"]:
            portraits.set_portrait(obj, image)
        elif form.cleaned_data["remove_portrait"]:
            Portrait.objects.filter(persona=obj).delete()
