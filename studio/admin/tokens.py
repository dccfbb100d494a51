from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.admin import OwnerAdmin
from accounts.models import ApiToken
from moderation import user_accounts
from studio.admin.base import get_user


@admin.register(ApiToken)
class ApiTokenAdmin(OwnerAdmin):
    """Deleting a token revokes it. Each account makes its own at `/tokens/`."""

    list_display = fields = ("hint", "name", "user", "world", "play_only", "created_at")
    search_fields = ("hint", "user__username")

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_add_permission

    def delete_model(self, request: HttpRequest, obj: ApiToken) -> None:
        user_accounts.revoke_token(get_user(request), obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[ApiToken]) -> None:
        for token in queryset:
            self.delete_model(request, token)
