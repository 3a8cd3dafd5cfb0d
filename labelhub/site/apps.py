from django.apps import AppConfig
from django.db.backends.signals import connection_created

# Imported here and not in the package, so that commands which need no Django load no Celery.
import labelhub.celery  # noqa: F401
from labelhub.connections import limit_lock_waits


class SiteConfig(AppConfig):
    name = "labelhub.site"
    label = "labelhub_site"

    def ready(self) -> None:
        connection_created.connect(limit_lock_waits)
