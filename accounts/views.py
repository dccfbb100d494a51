from functools import wraps
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.messages.views import SuccessMessageMixin
from django.db import IntegrityError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache

from accounts import invitations
from accounts.forms import NewAccountForm
from accounts.sign_in_limits import View

NOT_FOR_PLAYERS = gettext_lazy(
    "The admin is for moderators, creators and owners, and you are signed in as a "
    "player. An owner of this site can change your role."
)


class SignInView(auth_views.LoginView):
    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            has_owner=invitations.has_owner(), sign_up_open=settings.SIGN_UP_OPEN, **kwargs
        )


class ChangePasswordView(SuccessMessageMixin, auth_views.PasswordChangeView):
    template_name = "accounts/change_password.html"
    success_url = reverse_lazy(settings.LOGIN_REDIRECT_URL)
    success_message = gettext_lazy("Your password is changed.")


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
    context = {"form": form, "invitation": invitation}
    if not form.is_valid():
        return render(request, "accounts/accept_invitation.html", context)
    user = form.save(commit=False)
    try:
        invitations.accept(invitation, user)
    except invitations.InvitationSpent:
        return explain_spent_link(request)
    except IntegrityError:
        form.refuse_taken_name()
        return render(request, "accounts/accept_invitation.html", context)
    login(request, user)
    return redirect(settings.LOGIN_REDIRECT_URL)


def explain_spent_link(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/spent_link.html", status=HTTPStatus.NOT_FOUND)


@never_cache
def sign_up(request: HttpRequest) -> HttpResponse:
    if not settings.SIGN_UP_OPEN:
        raise Http404
    form = NewAccountForm(request.POST or None)
    if form.is_valid():
        try:
            user = form.save()
        except IntegrityError:
            form.refuse_taken_name()
        else:
            login(request, user)
            return redirect(settings.LOGIN_REDIRECT_URL)
    return render(request, "accounts/sign_up.html", {"form": form})


def turn_players_away(admin_login: View) -> View:
    """Tell someone who is signed in why the admin is closed, in place of asking who they are."""

    @wraps(admin_login)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if request.method == "GET" and request.user.is_authenticated and not request.user.is_staff:
            context = {"title": gettext_lazy("Not for players"), "detail": NOT_FOR_PLAYERS}
            return render(request, "error.html", context, status=HTTPStatus.FORBIDDEN)
        return admin_login(request, *args, **kwargs)

    return guarded
