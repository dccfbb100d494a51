"""Rate limits on wrong passwords, set so that one guesser can't lock an account."""

import math
from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from ipaddress import ip_network
from typing import Any

from django.contrib.auth.forms import UsernameField
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

from accounts.models import User
from accounts.throttling import Throttle

# One address gets at most 15 of an account's 20 tries, which leaves some for its holder.
BY_ACCOUNT_AND_ADDRESS = Throttle("sign-in", "5 per 5 minutes")
BY_ACCOUNT = Throttle("sign-in-account", "20 per 15 minutes")
BY_ADDRESS = Throttle("sign-in-address", "30 per 15 minutes")
# One subscriber can use any IPv6 address within a prefix of this length.
IPV6_PREFIX_BITS = 64

View = Callable[..., HttpResponseBase]


def limit_sign_ins(view: View) -> View:
    """Guard a login view. Only wrong passwords count, and past the limit none is checked."""

    @wraps(view)
    def limited(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not request.POST.get("password"):
            return view(request, *args, **kwargs)
        account, address = _identify_account(request), _identify_address(request)
        # An account's tries are spent beforehand, so that guesses sent at once all count.
        if seconds := (
            BY_ADDRESS.get_wait(address)
            or BY_ACCOUNT_AND_ADDRESS.spend((account, address))
            or BY_ACCOUNT.spend(account)
        ):
            return _ask_to_wait(request, seconds)
        response = view(request, *args, **kwargs)
        if response.status_code == HTTPStatus.FOUND:
            BY_ACCOUNT_AND_ADDRESS.clear((account, address))
            BY_ACCOUNT.clear(account)
        else:
            BY_ADDRESS.spend(address)
        return response

    return limited


def _identify_account(request: HttpRequest) -> tuple[str, str | None]:
    """The password's hash is part of the key, so a reset ends the wait in every process."""
    field = UsernameField(max_length=User._meta.get_field("username").max_length)
    try:
        name = field.clean(request.POST.get("username"))
    except ValidationError:
        return "", None
    return name, User.objects.filter(username=name).values_list("password", flat=True).first()


def _identify_address(request: HttpRequest) -> str:
    address = request.META.get("REMOTE_ADDR", "").removeprefix("::ffff:")
    return str(ip_network((address, IPV6_PREFIX_BITS), strict=False)) if ":" in address else address


def _ask_to_wait(request: HttpRequest, seconds: int) -> HttpResponse:
    context = {"minutes": math.ceil(seconds / 60)}
    response = render(request, "accounts/wait.html", context, status=HTTPStatus.TOO_MANY_REQUESTS)
    response["Retry-After"] = seconds
    add_never_cache_headers(response)
    return response
