"""The content security policy, loosened for the admin's pages alone."""

from csp.constants import UNSAFE_EVAL, UNSAFE_INLINE
from csp.middleware import CSPMiddleware, PolicyParts
from django.http import HttpRequest, HttpResponseBase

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
