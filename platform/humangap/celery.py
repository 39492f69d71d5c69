"""The Celery application. Its settings are those that begin with CELERY_."""

from celery import Celery

app = Celery("humangap")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(related_name="celery_tasks")
app.set_default()
