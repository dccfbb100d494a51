"""The page on which a guest accepts an invitation to an adventure."""

from http import HTTPStatus

from django.contrib.auth import login
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache

from accounts.forms import NewAccountForm
from accounts.models import User
from accounts.throttling import Throttle
from adventures import access
from adventures.models import GuestLink
from adventures.sharing import membership
from personas.models import Profile
from turns.errors import Invalid, Refused, TooMany
from web.forms import JoinForm

# Any player can make a link, and links work even where sign-up is closed.
NEW_ACCOUNTS = Throttle("accounts by guest link", "40/day")


@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    if (link := membership.find_link(secret)) is None:
        return render(request, "adventures/join_spent.html", status=HTTPStatus.NOT_FOUND)
    user = request.user if isinstance(request.user, User) else None
    if user and access.get_playable_adventures(user).filter(pk=link.adventure_id).exists():
        return redirect("play", link.adventure_id)

    data = request.POST if request.method == "POST" else None
    form = JoinForm(data, profiles=user.profiles.all() if user else Profile.objects.none())
    account_form = NewAccountForm(data, label_suffix="")
    account_form.fields["username"].widget.attrs["autofocus"] = False
    if form.is_valid() and (user or account_form.is_valid()):
        try:
            if user:
                membership.join(link, user, form.get_profile())
            else:
                login(request, _join_with_new_account(link, account_form, form))
        except Refused as refusal:
            form.add_error(
                refusal.field if isinstance(refusal, Invalid) else None, gettext(str(refusal))
            )
        except IntegrityError:
            if user:
                raise
            account_form.refuse_taken_name()
        else:
            return redirect("play", link.adventure_id)
    adventure = link.adventure
    context = {
        "adventure": adventure,
        "host_moderates": access.may_oversee(adventure.owner, adventure),
        "form": form,
        "account_form": account_form,
    }
    return render(request, "adventures/join.html", context)


def _join_with_new_account(link: GuestLink, account_form: NewAccountForm, form: JoinForm) -> User:
    # Hashing the password is slow, so it stays out of the transaction.
    user: User = account_form.save(commit=False)
    with transaction.atomic():
        user.save()
        membership.join(link, user, form.get_profile())
        if wait := NEW_ACCOUNTS.spend(link.adventure.owner_id):
            message = gettext(
                "Too many accounts were made from these links today. Try again tomorrow."
            )
            raise TooMany(message, retry_after=wait)
    return user
