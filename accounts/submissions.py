"""Carry out a form once, however often a double click or a reload sends it.

Django masks the CSRF token afresh for each page that it serves. So two posts with the same token
and the same values are one press of one button.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import wraps
from typing import Any

from django.contrib import messages
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext_lazy

from accounts.models import Submission

KEPT_FOR = timedelta(days=1)
# After this, the same post is more likely someone who went back to make another.
DOUBLE_CLICK = timedelta(minutes=1)
ALREADY_DONE = gettext_lazy("That was sent twice, and done once.")

View = Callable[..., Any]


@dataclass(frozen=True)
class Claim:
    is_repeat: bool
    # The same for each repeat. It is made from the post, which isn't stored.
    secret: str


def claim(request: HttpRequest) -> Claim:
    """Record a form that makes a secret, in the transaction that does. A repeat waits for that."""
    post = _describe_post(request)
    _delete_old()
    submission, is_new = Submission.objects.get_or_create(digest=_sign("digest", post).hex())
    secret = _sign("secret", f"{submission.at.timestamp()} {post}")
    return Claim(not is_new, urlsafe_base64_encode(secret))


def submit_once(view: View) -> View:
    """For a view that redirects when it succeeds: a repeat is only led to the same place."""

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method != "POST":
            return view(request, *args, **kwargs)
        digest = _sign("digest", _describe_post(request)).hex()
        since = timezone.now() - DOUBLE_CLICK
        earlier = Submission.objects.filter(digest=digest, at__gte=since)
        try:
            with transaction.atomic():
                if not earlier.exists():
                    response = view(request, *args, **kwargs)
                    if isinstance(response, HttpResponseRedirect):
                        _delete_old()
                        Submission.objects.filter(digest=digest, at__lt=since).delete()
                        Submission.objects.create(digest=digest, location=response.url)
                        return response
                    if not earlier.exists():
                        return response
        except IntegrityError:
            # On PostgreSQL the two run side by side, and the later one is rolled back.
            if not earlier.exists():
                raise
        messages.info(request, ALREADY_DONE)
        return HttpResponseRedirect(earlier.get().location)

    return guarded


def _describe_post(request: HttpRequest) -> str:
    token = request.POST.get("csrfmiddlewaretoken") or secrets.token_hex()
    files = [(file.name, file.size) for _, uploads in request.FILES.lists() for file in uploads]
    return ascii([request.user.pk, request.get_full_path(), token, [*request.POST.lists()], files])


def _delete_old() -> None:
    Submission.objects.filter(at__lt=timezone.now() - KEPT_FOR).delete()


def _sign(purpose: str, text: str) -> bytes:
    return salted_hmac(f"hearsay.submission.{purpose}", text, algorithm="sha256").digest()
