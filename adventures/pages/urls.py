from django.urls import path

from adventures.pages import views

urlpatterns = [
    path("", views.show_library, name="library"),
    path("worlds/<slug:slug>/start/", views.start_world, name="start-world"),
    path("adventures/new/", views.start_premise, name="start-premise"),
    path("adventures/<uuid:adventure_id>/", views.play, name="play"),
    path("adventures/<uuid:adventure_id>/rename/", views.rename, name="rename-adventure"),
    path("adventures/<uuid:adventure_id>/delete/", views.delete, name="delete-adventure"),
]
