from django.urls import path

from inference import views

urlpatterns = [path("settings/model/", views.edit_model_settings, name="model-settings")]
