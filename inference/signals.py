from django.dispatch import Signal

# Sent with the `user` who saved the model settings.
model_settings_saved = Signal()
