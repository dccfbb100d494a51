"""Adding a missing trailing slash."""

from http import HTTPStatus

from django.http import HttpResponsePermanentRedirect
from django.middleware.common import CommonMiddleware


class RepeatRequestRedirect(HttpResponsePermanentRedirect):
    status_code = HTTPStatus.PERMANENT_REDIRECT


class SlashMiddleware(CommonMiddleware):
    """Answers 308, because after a 301 a client sends its POST again as a GET with no body."""

    response_redirect_class = RepeatRequestRedirect
