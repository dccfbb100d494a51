from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from unfold import widgets

from accounts import submissions
from accounts.admin import OwnerAdmin
from accounts.invitations import DEFAULT_DAYS, MOST_DAYS, find_invitation, get_open_invitations
from accounts.models import Invitation
from moderation import user_accounts
from studio.admin.base import get_user


class InvitationForm(forms.ModelForm):
    days = forms.IntegerField(
        label="Days until it expires",
        initial=DEFAULT_DAYS,
        min_value=1,
        max_value=MOST_DAYS,
        widget=widgets.UnfoldAdminIntegerFieldWidget,
    )


@admin.register(Invitation)
class InvitationAdmin(OwnerAdmin):
    """Deleting an invitation revokes its link."""

    form = InvitationForm
    list_display = ("__str__", "note", "is_open", "expires_at", "used_by", "invited_by")
    list_select_related = ("used_by", "invited_by")
    list_filter = ("role",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Invitation]:
        still_open = get_open_invitations().filter(pk=OuterRef("pk"))
        return Invitation.objects.annotate(is_open=Exists(still_open))

    def get_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        history = ("invited_by", "expires_at", "used_by", "used_at")
        return ("role", "note", *(history if obj else ["days"]))

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.display(boolean=True, description="Link works")
    def is_open(self, invitation: Any) -> bool:
        return invitation.is_open

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        claim = submissions.claim(request)
        if not claim.is_repeat:
            user_accounts.invite(get_user(request), secret=claim.secret, **form.cleaned_data)
        obj.secret = claim.secret

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        """The audit log has it, once."""

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> Any:
        """Show the link at once: a message would leave it in a cookie or in the session table."""
        if (invitation := find_invitation(obj.secret)) is None:
            messages.warning(request, "That invitation has been used or revoked.")
            return redirect("admin:accounts_invitation_changelist")
        context = self.admin_site.each_context(request) | {
            "title": "Invitation link",
            "opts": self.opts,
            "invitation": invitation,
            "link": request.build_absolute_uri(reverse("accept-invitation", args=[obj.secret])),
        }
        return TemplateResponse(request, "admin/people/invitation_link.html", context)

    def delete_model(self, request: HttpRequest, obj: Invitation) -> None:
        user_accounts.revoke_invitation(get_user(request), obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Invitation]) -> None:
        for invitation in queryset:
            self.delete_model(request, invitation)
