"""Read-only lists of replies that broke character, and of how characters have grown."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from adventures import access
from personas.models import Breach, Growth
from studio.admin.base import StaffAdmin, get_user


class LogAdmin(StaffAdmin):
    ordering = ("-pk",)
    list_display_links = None
    empty_text = "There is nothing here from the adventures that you can read."

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Breach)
class BreachAdmin(LogAdmin):
    list_display = fields = ("at", "character", "rule", "evidence", "text", "fell_back")
    list_filter = ("rule", "fell_back")
    list_select_related = ("character__persona",)
    search_fields = ("character__persona__name", "text")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Breach]:
        return Breach.objects.filter(
            character__adventure__in=access.get_overseen_adventures(get_user(request)),
        )


@admin.register(Growth)
class GrowthAdmin(LogAdmin):
    list_display = fields = ("at", "character", "adventure", "text", "by_model")
    list_select_related = ("thread__mind__character__persona", "provenance__adventure")
    search_fields = ("thread__mind__character__persona__name", "text")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Growth]:
        return Growth.objects.exclude(text="").filter(
            provenance__adventure__in=access.get_overseen_adventures(get_user(request)),
            provenance__withdrawn=False,
            provenance__forgotten=False,
        )

    def character(self, growth: Growth) -> str:
        return str(growth.thread.mind.character)

    def adventure(self, growth: Growth) -> str:
        return str(growth.provenance.adventure)
