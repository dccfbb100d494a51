from typing import Any

from django.contrib import admin
from django.contrib.auth.models import Group
from django.http import HttpRequest
from unfold.admin import ModelAdmin

from accounts.models import User

# Access follows from a user's role, so groups would only mislead.
admin.site.unregister(Group)


class OwnerAdmin(ModelAdmin):
    """Open to owners alone, whatever permissions anyone else was given."""

    def has_module_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return isinstance(request.user, User) and request.user.is_superuser

    has_view_permission = has_add_permission = has_module_permission
    has_change_permission = has_delete_permission = has_module_permission
