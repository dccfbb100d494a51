from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView
from django.views.i18n import set_language

from accounts.sign_in_limits import limit_sign_ins
from accounts.views import turn_players_away
from config.languages import serve_catalog
from operations import prometheus, views

admin.site.login = turn_players_away(limit_sign_ins(admin.site.login))  # type: ignore[method-assign, assignment]

urlpatterns = [
    path("healthz", views.report_health, name="health"),
    path("metrics", prometheus.report_metrics, name="metrics"),
    path("favicon.ico", RedirectView.as_view(url="/static/favicon.svg"), name="favicon"),
    path("language/", set_language, name="set-language"),
    path("language/catalog.js", serve_catalog, name="javascript-catalog"),
    path("admin/desk/", include("studio.desk.urls")),
    path("admin/", admin.site.urls),
    path("accounts/", include("accounts.urls")),
    path("", include("inference.urls")),
    path("api/v1/", include("api.resources.urls")),
    path("api/game/v1/", include("api.game.urls")),
    path("v1/", include("api.openai.urls")),
    path("", include("web.urls")),
]

handler400 = views.answer_bad_request
handler403 = views.answer_forbidden
handler404 = views.answer_not_found
handler500 = views.answer_server_error
