"""`/v1/`: characters for any client that speaks OpenAI's chat protocol."""

from django.urls import path

from api.openai import views

app_name = "openai"

urlpatterns = [
    path("models", views.list_models, name="models"),
    path("models/<path:name>", views.get_model, name="model"),
    path("chat/completions", views.complete_chat, name="completions"),
    path("<path:name>", views.answer_unknown_route, name="unknown"),
]
