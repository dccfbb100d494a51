"""What play has made of a creator's personas."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from adventures import access
from adventures.admin.base import CreatorAdmin, get_user, get_worlds
from personas.models import Breach, Growth


class LogAdmin(CreatorAdmin):
    ordering = ("-pk",)
    list_display_links = None

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission


@admin.register(Breach)
class BreachAdmin(LogAdmin):
    list_display = fields = ("at", "character", "rule", "evidence", "text", "fell_back")
    list_filter = ("rule", "fell_back")
    list_select_related = ("character__persona",)
    search_fields = ("character__persona__name", "text")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Breach]:
        return Breach.objects.filter(
            character__persona__world__in=get_worlds(request),
            character__adventure__in=access.get_overseen_adventures(get_user(request)),
        )


@admin.register(Growth)
class GrowthAdmin(LogAdmin):
    list_display = fields = ("at", "character", "adventure", "text", "by_model")
    list_select_related = ("thread__mind__character__persona", "provenance__adventure")
    search_fields = ("thread__mind__character__persona__name", "text")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Growth]:
        return Growth.objects.exclude(text="").filter(
            thread__mind__character__persona__world__in=get_worlds(request),
            provenance__adventure__in=access.get_overseen_adventures(get_user(request)),
            provenance__withdrawn=False,
            provenance__forgotten=False,
        )

    def character(self, growth: Growth) -> str:
        return str(growth.thread.mind.character)

    def adventure(self, growth: Growth) -> str:
        return str(growth.provenance.adventure)
