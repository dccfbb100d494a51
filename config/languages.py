"""Which requests are answered in the player's language, and the catalog for their JavaScript."""

from django.http import HttpRequest, HttpResponseBase
from django.middleware.locale import LocaleMiddleware
from django.utils import translation
from django.views.decorators.cache import cache_control
from django.views.decorators.http import conditional_page
from django.views.i18n import JavaScriptCatalog

# The APIs start the tasks that write replies, which inherit the request's language. What those
# store and send is shared among players, so it is English, and each page translates it.
ENGLISH_PATHS = ("/admin/", "/api/", "/v1/")


class PageLanguageMiddleware(LocaleMiddleware):
    """Activates a language for the player's pages alone, and only until they are rendered."""

    def process_request(self, request: HttpRequest) -> None:
        if not request.path_info.startswith(ENGLISH_PATHS):
            super().process_request(request)

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if not request.path_info.startswith(ENGLISH_PATHS):
            response = super().process_response(request, response)
            translation.deactivate()
        return response


# As with static files, a browser keeps its copy, and gets a short 304 until an upgrade.
serve_catalog = cache_control(private=True, no_cache=True)(
    conditional_page(JavaScriptCatalog.as_view(packages=["config"]))
)
