import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cvplatform.settings")
app = Celery("courtview", include=["annotation.jobs.worker"])
app.config_from_object("django.conf:settings", namespace="CELERY")
