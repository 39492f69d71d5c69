from django.apps import AppConfig


class AttemptsConfig(AppConfig):
    name = "sessions"
    label = "attempts"  # Django's own app has the label "sessions"
