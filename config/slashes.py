"""Adding a missing trailing slash."""

from http import HTTPStatus

from django.conf import settings
from django.http import HttpRequest, HttpResponsePermanentRedirect
from django.middleware.common import CommonMiddleware


class RepeatRequestRedirect(HttpResponsePermanentRedirect):
    status_code = HTTPStatus.PERMANENT_REDIRECT


class SlashMiddleware(CommonMiddleware):
    """Answers 308, because after a 301 a client sends its POST again as a GET with no body."""

    response_redirect_class = RepeatRequestRedirect

    def process_request(self, request: HttpRequest) -> HttpResponsePermanentRedirect | None:
        # This also checks the host, and a load balancer's probe names a process by its address.
        is_probe = settings.PUBLIC_URL and request.path_info == "/healthz"
        return None if is_probe else super().process_request(request)
