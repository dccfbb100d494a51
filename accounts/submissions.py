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
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode

from accounts.models import Submission

KEPT_FOR = timedelta(days=1)
# After this, the same post is more likely someone who went back to make another.
DOUBLE_CLICK = timedelta(minutes=1)
ALREADY_DONE = "That was sent twice, and done once."

View = Callable[..., Any]


@dataclass(frozen=True)
class Claim:
    submission: Submission
    is_repeat: bool
    # The same for each repeat. It is made from the post, which isn't stored.
    secret: str


def claim(request: HttpRequest, *, within: timedelta = KEPT_FOR) -> Claim:
    """Record a posted form, in the transaction that carries it out. A repeat waits for that."""
    token = request.POST.get("csrfmiddlewaretoken") or secrets.token_hex()
    files = [(file.name, file.size) for _, uploads in request.FILES.lists() for file in uploads]
    post = ascii([request.user.pk, request.get_full_path(), token, [*request.POST.lists()], files])
    digest, now = _sign("digest", post).hex(), timezone.now()
    Submission.objects.filter(
        Q(at__lt=now - KEPT_FOR) | Q(digest=digest, at__lt=now - within)
    ).delete()
    submission, is_new = Submission.objects.get_or_create(digest=digest)
    secret = _sign("secret", f"{submission.at.timestamp()} {post}")
    return Claim(submission, not is_new, urlsafe_base64_encode(secret))


def submit_once(view: View) -> View:
    """For a view that redirects when it succeeds: a repeat is only led to the same place."""

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method != "POST":
            return view(request, *args, **kwargs)
        with transaction.atomic():
            claimed = claim(request, within=DOUBLE_CLICK)
            if claimed.is_repeat:
                messages.info(request, ALREADY_DONE)
                return HttpResponseRedirect(claimed.submission.location)
            response = view(request, *args, **kwargs)
            if isinstance(response, HttpResponseRedirect):
                claimed.submission.location = response.url
                claimed.submission.save()
            else:
                claimed.submission.delete()
            return response

    return guarded


def _sign(purpose: str, text: str) -> bytes:
    return salted_hmac(f"hearsay.submission.{purpose}", text, algorithm="sha256").digest()
