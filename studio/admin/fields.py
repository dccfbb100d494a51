"""Fields and filters that the studio's pages share."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminTextareaWidget

from studio.admin.base import get_worlds


class KeysField(forms.CharField):
    """A list of keys, one to a line, so that a key may hold a comma."""

    widget = UnfoldAdminTextareaWidget({"rows": 3})

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(required=False, strip=False, **kwargs)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [key for key in super().clean(value).splitlines() if key.strip()]


class PassagesField(forms.CharField):
    """A list of texts, with a marker on a line between each two."""

    # Not a row of dashes, which many imported greetings hold.
    RULE = "\n[next]\n"
    widget = UnfoldAdminTextareaWidget({"rows": 3})

    def prepare_value(self, value: Any) -> Any:
        return self.RULE.join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        if self.disabled:
            return list(value)
        passages = super().clean(value).replace("\r\n", "\n").split(self.RULE)
        return [passage for passage in passages if passage.strip()]


class KnownToField(forms.MultipleChoiceField):
    widget = UnfoldAdminCheckboxSelectMultipleWidget

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(required=False, **kwargs)


class WorldFilter(admin.SimpleListFilter):
    title = parameter_name = "world"

    def __init__(self, request: HttpRequest, *args: Any) -> None:
        self.worlds = {str(world.pk): world for world in get_worlds(request).only("name")}
        super().__init__(request, *args)

    @property
    def chosen_world(self) -> Any:
        return self.worlds.get(self.value() or "")

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(pk, world.name) for pk, world in self.worlds.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(world__in=[self.chosen_world]) if self.value() else queryset
