from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group
from django.http import HttpRequest
from unfold import forms
from unfold.admin import ModelAdmin

from accounts.models import ApiToken, User

# Access follows from a user's two flags, so groups would only mislead.
admin.site.unregister(Group)


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin, ModelAdmin):
    form = forms.UserChangeForm
    add_form = forms.UserCreationForm
    change_password_form = forms.AdminPasswordChangeForm
    list_display = ["username", "is_active", "is_creator", "is_superuser", "last_login"]
    list_filter = ["is_active", "is_creator", "is_superuser"]
    readonly_fields = ["date_joined", "last_login"]
    fieldsets = [
        (None, {"fields": ["username", "password"]}),
        ("Role", {"fields": ["is_active", "is_creator", "is_superuser"]}),
        ("History", {"fields": ["date_joined", "last_login"]}),
    ]

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = obj.is_creator
        super().save_model(request, obj, form, change)


@admin.register(ApiToken)
class ApiTokenAdmin(ModelAdmin):
    """Deleting a token revokes it. `hearsay token` makes new ones."""

    list_display = ["hint", "user", "created_at"]
    readonly_fields = ["hint", "user", "created_at"]
    search_fields = ["hint", "user__username"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
