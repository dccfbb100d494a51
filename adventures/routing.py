from django.urls import path

from adventures.consumers import AdventureConsumer

websocket_urlpatterns = [
    path("ws/adventures/<uuid:adventure_id>/", AdventureConsumer.as_asgi()),  # type: ignore[arg-type]
]
