"""Accounts and their roles. Only an owner comes here."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.contrib.auth import admin as auth_admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters
from unfold import forms as unfold_forms
from unfold import widgets

from accounts import allowances
from accounts.admin import OwnerAdmin
from accounts.models import Role, User
from accounts.submissions import submit_once
from adventures import audit
from adventures.models import World
from moderation import user_accounts
from studio.admin.base import get_user
from turns.errors import Refused

ROLE_HELP = (
    "A player plays. A moderator also tends the worlds assigned below. A creator also writes "
    "worlds. An owner sees and runs everything."
)


class RoleForm(forms.ModelForm):
    role = forms.ChoiceField(
        choices=Role.choices, widget=widgets.UnfoldAdminRadioSelectWidget, help_text=ROLE_HELP
    )
    moderates = forms.ModelMultipleChoiceField(
        World.objects.all(),
        required=False,
        widget=widgets.UnfoldAdminCheckboxSelectMultipleWidget,
        help_text="They can read these worlds, secrets included, and every adventure in them.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.setdefault("role", self.instance.role)
        if self.instance.pk:
            self.initial["moderates"] = list(self.instance.moderated_worlds.all())

    def get_standing(self) -> dict[str, Any]:
        chosen = {"is_active": True} | self.cleaned_data
        return {name: chosen[name] for name in ("role", "is_active", "moderates")}

    def clean(self) -> None:
        super().clean()
        if not self.errors:
            try:
                user_accounts.check_account(self.instance, **self.get_standing())
            except Refused as refusal:
                self.add_error(getattr(refusal, "field", "role"), str(refusal))


class ChangeForm(RoleForm, unfold_forms.UserChangeForm):
    daily_tokens = forms.IntegerField(
        label="Model tokens a day",
        required=False,
        min_value=0,
        max_value=allowances.MOST_DAILY_TOKENS,
        widget=widgets.UnfoldAdminIntegerFieldWidget,
        help_text="For all who play in this account's adventures. Leave it empty for no cap.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["daily_tokens"] = allowances.get_cap(self.instance)


class AddForm(RoleForm, unfold_forms.UserCreationForm):
    pass


class RoleFilter(admin.SimpleListFilter):
    title = parameter_name = "role"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return Role.choices

    def queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> QuerySet[User]:
        role = self.value()
        return queryset.filter(**Role(role).flags) if role in Role.values else queryset


@admin.register(User)
class UserAdmin(OwnerAdmin, auth_admin.UserAdmin):
    form = ChangeForm
    add_form = AddForm
    change_password_form = unfold_forms.AdminPasswordChangeForm
    list_display = ("username", "role", "is_active", "last_login")
    list_filter = (RoleFilter, "is_active")
    search_fields = ("username",)
    readonly_fields = ("used_today", "date_joined", "last_login")
    # Deleting takes a person's stories too, so it is done one account at a time.
    actions = None
    fieldsets = (
        (None, {"fields": ("username", "password", "is_active")}),
        ("Role", {"fields": ("role", "moderates")}),
        ("Spending", {"fields": ("daily_tokens", "used_today")}),
        ("History", {"fields": ("date_joined", "last_login")}),
    )
    add_fieldsets = (
        (None, {"fields": ("username", "password1", "password2")}),
        ("Role", {"fields": ("role", "moderates")}),
    )

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.save(update_fields=["username"] if change else None)
        if not change:
            audit.record(get_user(request), "create account", subject=str(obj))
        elif "username" in form.changed_data:
            renaming = f"{form.initial['username']} to {obj}"
            audit.record(get_user(request), "rename account", subject=renaming)
        user_accounts.change_account(get_user(request), obj, **form.get_standing())
        if change:
            user_accounts.cap_account(get_user(request), obj, form.cleaned_data["daily_tokens"])

    def used_today(self, user: User) -> str:
        return f"{user_accounts.count_used_today(user):,} tokens"

    @method_decorator([sensitive_post_parameters(), submit_once])
    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return super().add_view(request, *args, **kwargs)

    @method_decorator([sensitive_post_parameters(), submit_once])
    def user_change_password(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        before = self.get_object(request, unquote(kwargs["id"]))
        response = super().user_change_password(request, *args, **kwargs)
        if before and not User.objects.filter(pk=before.pk, password=before.password).exists():
            audit.record(get_user(request), "reset password", subject=str(before))
        return response

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_delete_permission(request) and obj != request.user

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        [user] = objs
        adventures = user.adventures.filter(hidden=False).count()
        outcome = [
            f"The account {user}, with its profiles and API tokens",
            f"Its saved adventures: {adventures}. To keep them, switch the account off instead",
            f"Its worlds stay, and owners can edit them: {user.worlds.count()}",
        ]
        return outcome, {"users": 1, "adventures": adventures}, set(), []

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        user_accounts.delete_account(get_user(request), obj)
