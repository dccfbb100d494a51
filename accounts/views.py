from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.messages.views import SuccessMessageMixin
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache

from accounts import invitations
from accounts.forms import NewAccountForm


class SignInView(auth_views.LoginView):
    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            has_owner=invitations.has_owner(), sign_up_open=settings.SIGN_UP_OPEN, **kwargs
        )


class ChangePasswordView(SuccessMessageMixin, auth_views.PasswordChangeView):
    template_name = "accounts/change_password.html"
    success_url = reverse_lazy(settings.LOGIN_REDIRECT_URL)
    success_message = "Your password is changed."


@never_cache
def create_owner(request: HttpRequest, secret: str) -> HttpResponse:
    if not invitations.is_owner_link_valid(secret):
        return explain_spent_link(request)
    form = NewAccountForm(request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/create_owner.html", {"form": form})
    user = form.save(commit=False)
    try:
        invitations.save_as_owner(user, secret=secret)
    except invitations.InvitationSpent:
        return explain_spent_link(request)
    login(request, user)
    return redirect(settings.LOGIN_REDIRECT_URL)


@never_cache
def accept_invitation(request: HttpRequest, secret: str) -> HttpResponse:
    if (invitation := invitations.find_invitation(secret)) is None:
        return explain_spent_link(request)
    form = NewAccountForm(request.POST or None)
    if not form.is_valid():
        context = {"form": form, "invitation": invitation}
        return render(request, "accounts/accept_invitation.html", context)
    user = form.save(commit=False)
    try:
        invitations.accept(invitation, user)
    except invitations.InvitationSpent:
        return explain_spent_link(request)
    login(request, user)
    return redirect(settings.LOGIN_REDIRECT_URL)


def explain_spent_link(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/spent_link.html", status=HTTPStatus.NOT_FOUND)


@never_cache
def sign_up(request: HttpRequest) -> HttpResponse:
    if not settings.SIGN_UP_OPEN:
        raise Http404
    form = NewAccountForm(request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/sign_up.html", {"form": form})
    login(request, form.save())
    return redirect(settings.LOGIN_REDIRECT_URL)
