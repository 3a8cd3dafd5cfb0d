from importlib import import_module

from celery import Celery, current_app
from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"
    label = "labelhub"
    verbose_name = "LabelHub"
    default_auto_field = "django.db.models.BigAutoField"

    celery_app: Celery

    def ready(self) -> None:
        # Celery's current app is per thread, so request threads would not find the host's.
        self.celery_app = current_app._get_current_object()  # type: ignore[attr-defined]
        import_module("annotation.checks")
