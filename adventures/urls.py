from django.urls import include, path

from adventures.api.game.urls import api as game_api

urlpatterns = [
    path("api/v1/", include("adventures.api.resources.urls")),
    path("api/game/v1/", game_api.urls),
    path("", include("adventures.pages.urls")),
]
