from typing import Any, cast

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import StackedInline

from accounts.models import User
from adventures.admin.base import CreatorAdmin, get_worlds
from adventures.models import Card, World
from personas.models import Grapevine


class WorldForm(forms.ModelForm):
    def clean_state(self) -> Any:
        return self.cleaned_data["state"] or {}


class GossipInline(StackedInline):
    model = Grapevine
    can_delete = False

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Allow it to whoever reached the world's page."""
        return True

    has_add_permission = has_change_permission = has_view_permission


@admin.register(World)
class WorldAdmin(CreatorAdmin):
    form = WorldForm
    inlines = (GossipInline,)
    list_display = ("name", "owner", "visibility", "updated_at")
    list_select_related = ("owner",)
    search_fields = ("name", "slug")
    prepopulated_fields = {"slug": ("name",)}
    fields = (
        "name",
        "slug",
        "visibility",
        "description",
        "opening",
        *World.OVERRIDABLE,
        "places",
        "state",
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[World]:
        return get_worlds(request)

    def save_model(self, request: HttpRequest, obj: World, form: Any, change: bool) -> None:
        if not change:
            obj.owner = cast(User, request.user)
        super().save_model(request, obj, form, change)


class KeysField(forms.CharField):
    """A list of keys, one to a line, so that a key may hold a comma."""

    widget = forms.Textarea(attrs={"rows": 3})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [key.strip() for key in super().clean(value).splitlines() if key.strip()]


class CardForm(forms.ModelForm):
    keys = KeysField(required=False, help_text="One to a line. Whole words, in any case.")
    secondary_keys = KeysField(required=False, help_text="One to a line.")
    known_to = KeysField(
        required=False,
        help_text='Slugs of personas, and "narrator", one to a line. With none, everyone knows it.',
    )


@admin.register(Card)
class CardAdmin(CreatorAdmin):
    form = CardForm
    exclude = ("adventure", "replaces")
    list_display = ("__str__", "world", "enabled", "always_on", "priority")
    list_filter = (("world", admin.RelatedOnlyFieldListFilter), "enabled", "always_on")
    list_select_related = ("world",)
    search_fields = ("title", "text")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Card]:
        return Card.objects.filter(world__in=get_worlds(request))

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        kwargs |= {"queryset": get_worlds(request), "required": True}
        return super().formfield_for_foreignkey(db_field, request, **kwargs)
