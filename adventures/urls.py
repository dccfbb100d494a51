from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("adventures.api.resources.urls")),
    path("api/game/v1/", include("adventures.api.game.urls")),
    path("v1/", include("adventures.api.openai.urls")),
    path("", include("adventures.pages.urls")),
]
