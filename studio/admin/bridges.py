from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.admin import OwnerAdmin
from bridges.models import Bridge
from bridges.selectors import read_state
from bridges.set_up import change_bridge


@admin.register(Bridge)
class BridgeAdmin(OwnerAdmin):
    """Every bot on the site, to look at, pause or delete. Players make theirs in play."""

    list_display = ("service", "account_name", "character", "owner", "status", "last_error")
    readonly_fields = (*list_display, "last_error_at", "adventure_name", "open", "created_at")
    fields = (*readonly_fields, "enabled")
    list_filter = ("service", "state", "enabled")
    search_fields = ("account_name", "adventure__owner__username")
    ordering = ("-created_at",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Bridge]:
        bridges = Bridge.objects.filter(adventure__hidden=False)
        return bridges.select_related("adventure__owner", "character__persona")

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Bridge, form: Any, change: bool) -> None:
        if form.has_changed():
            change_bridge(obj, enabled=obj.enabled)

    def owner(self, bridge: Bridge) -> str:
        return str(bridge.adventure.owner)

    @admin.display(description="Adventure")
    def adventure_name(self, bridge: Bridge) -> str:
        return bridge.adventure.name

    @admin.display(description="State")
    def status(self, bridge: Bridge) -> str:
        return read_state(bridge).capitalize()
