"""HTTP middleware: static files, trailing slashes and the admin's content security policy."""

from http import HTTPStatus

from csp.constants import UNSAFE_EVAL, UNSAFE_INLINE
from csp.middleware import CSPMiddleware, PolicyParts
from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from django.http import HttpRequest, HttpResponseBase, HttpResponsePermanentRedirect
from django.middleware.common import CommonMiddleware
from servestatic import ServeStaticASGI

# Unfold's Alpine.js evaluates its attributes, and its colours come in a <style> element.
# Inline scripts and other origins stay forbidden.
NEEDED_BY_UNFOLD = {"script-src": [UNSAFE_EVAL], "style-src": [UNSAFE_INLINE]}
ADMIN_NAMESPACES = ("admin", "desk")


class PolicyMiddleware(CSPMiddleware):
    def get_policy_parts(
        self, request: HttpRequest, response: HttpResponseBase, report_only: bool = False
    ) -> PolicyParts:
        parts = super().get_policy_parts(request, response, report_only)
        in_admin = request.resolver_match and request.resolver_match.namespace in ADMIN_NAMESPACES
        if in_admin and not report_only:
            parts.update = NEEDED_BY_UNFOLD
        return parts


def build_static_application() -> ServeStaticASGI:
    """Serve static files from their source folders, so that no collected copy can go stale."""
    # With no max age a browser asks each time, and gets a short 304 until an upgrade.
    application = ServeStaticASGI(None, autorefresh=True, max_age=0, allow_all_origins=False)
    storages = [storage for finder in get_finders() for storage in finder.storages.values()]  # type: ignore[attr-defined]
    # The folder added last wins, and Django's rule is that the first one found does.
    for storage in reversed(storages):
        application.add_files(storage.location, prefix=settings.STATIC_URL)
    return application


class RepeatRequestRedirect(HttpResponsePermanentRedirect):
    status_code = HTTPStatus.PERMANENT_REDIRECT


class SlashMiddleware(CommonMiddleware):
    """Answers 308, because after a 301 a client sends its POST again as a GET with no body."""

    response_redirect_class = RepeatRequestRedirect

    def process_request(self, request: HttpRequest) -> HttpResponsePermanentRedirect | None:
        # This also checks the host, and a load balancer's probe names a process by its address.
        is_probe = settings.PUBLIC_URL and request.path_info == "/healthz"
        return None if is_probe else super().process_request(request)
