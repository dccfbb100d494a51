from typing import Any, cast

from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin

from accounts.models import User
from adventures import access
from adventures.models import World


class CreatorAdmin(ModelAdmin):
    """Open to every creator. `get_queryset` decides which rows each of them can reach."""

    def has_module_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return isinstance(request.user, User) and request.user.is_creator

    has_view_permission = has_add_permission = has_module_permission
    has_change_permission = has_delete_permission = has_module_permission


class StaffAdmin(ModelAdmin):
    """Rows to read and change, but not to add or delete. `get_queryset` says whose they are."""

    def has_module_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff

    has_view_permission = has_change_permission = has_module_permission

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_delete_permission = has_add_permission


def get_user(request: HttpRequest) -> User:
    return cast(User, request.user)


def get_worlds(request: HttpRequest) -> QuerySet[World]:
    return access.get_editable_worlds(get_user(request))
