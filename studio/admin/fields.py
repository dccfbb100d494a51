"""Fields and filters that the studio's pages share."""

from collections.abc import Collection
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminTextareaWidget

from exchange.readers.fields import split_keys
from prose.regex_keys import is_pattern
from studio.admin.base import get_worlds


class KeysField(forms.CharField):
    """A list of keys, shown one to a line. Commas part them too, except inside a /pattern/."""

    widget = UnfoldAdminTextareaWidget({"rows": 3})
    # A key that was stored with a comma in it stays whole while its line is left alone.
    stored: Collection[str] = ()

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(required=False, strip=False, **kwargs)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        keys: list[str] = []
        for line in super().clean(value).splitlines():
            parts = [line] if line in self.stored or is_pattern(line.strip()) else split_keys(line)
            keys += parts if len(parts) == 1 else [part.strip() for part in parts]
        return keys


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
