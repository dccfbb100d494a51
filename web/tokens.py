"""The page on which people make and revoke their API tokens."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts import submissions
from accounts.models import ApiToken, User
from accounts.tokens import TOKEN_PREFIX, find_user, issue_token
from adventures import access, audit
from adventures.models import World
from moderation import user_accounts
from web.views import get_user

MOST_TOKENS = 100


class TokenForm(forms.ModelForm):
    world = forms.ModelChoiceField(
        World.objects.none(),
        label=gettext_lazy("World"),
        required=False,
        empty_label=gettext_lazy("Every world"),
    )

    class Meta:
        model = ApiToken
        fields = ("name", "world", "play_only")
        labels = {"name": gettext_lazy("Name"), "play_only": gettext_lazy("Play only")}
        help_texts = {
            "name": gettext_lazy("Where you will use it, such as “Discord bot”."),
            "play_only": gettext_lazy(
                "It can start and play adventures, but can't author or moderate."
            ),
        }

    def __init__(self, *args: Any, user: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        self.user = user
        played = World.objects.filter(pk__in=access.get_playable_adventures(user).values("world"))
        self.fields["world"].queryset = access.get_listed_worlds(user) | played  # type: ignore[attr-defined]

    def clean(self) -> None:
        if self.user.api_tokens.count() >= MOST_TOKENS:
            raise forms.ValidationError(
                gettext("You have %(most_tokens)s tokens. Revoke one first.")
                % {"most_tokens": MOST_TOKENS}
            )


@login_required
@never_cache
def edit_tokens(request: HttpRequest) -> HttpResponse:
    user, secret = get_user(request), None
    form = TokenForm(request.POST if request.method == "POST" else None, user=user)
    if form.is_valid():
        secret = _issue_once(request, form.instance)
        form = TokenForm(user=user)
    tokens = user.api_tokens.select_related("world").order_by("-pk")
    context = {"tokens": tokens, "form": form, "secret": secret}
    return render(request, "adventures/tokens.html", context)


@transaction.atomic
def _issue_once(request: HttpRequest, new: ApiToken) -> str | None:
    """Return the form's token, the same if the form is sent again, unless it is revoked by now."""
    user, claim = get_user(request), submissions.claim(request)
    if claim.is_repeat:
        token = TOKEN_PREFIX + claim.secret
        return token if find_user(token) else None
    if user.is_staff:
        audit.record(user, "make token", subject=new.name)
    return issue_token(
        user, name=new.name, world_id=new.world_id, play_only=new.play_only, secret=claim.secret
    )


@login_required
@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(get_user(request).api_tokens, pk=token_id)
    user_accounts.revoke_token(get_user(request), token)
    messages.success(request, gettext("Revoked “%(name)s”.") % {"name": token.name or token})
    return redirect("tokens")
