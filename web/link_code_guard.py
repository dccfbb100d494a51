"""Keep link codes out of whatever is saved through a form, on the site or in the admin."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext

from moderation.identity.link_codes import refuse_codes_within
from turns.errors import Invalid

# The APIs check their own bodies, once they know the caller.
API_PATHS = ("/api/", "/v1/")


class LinkCodeMiddleware(MiddlewareMixin):
    """Runs before the view, since the admin's transaction would undo the voiding of a code."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        if request.method != "POST" or request.path_info.startswith(API_PATHS):
            return None
        try:
            refuse_codes_within(dict(request.POST.lists()))
        except Invalid as refusal:
            problem = {
                "title": gettext("Not saved"),
                "status": refusal.status.value,
                "detail": str(refusal),
            }
            return render(request, "error.html", problem, status=refusal.status)
        return None
