"""The yardstick: a Django view that does one write, with LabelHub's database and web server."""

import sys

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, transaction
from django.http import HttpRequest, JsonResponse
from django.urls import path

from labelhub import settings as labelhub
from labelhub.web import listener


def write(request: HttpRequest) -> JsonResponse:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("INSERT INTO bare (body) VALUES (%s)", [request.body.decode()])
    return JsonResponse({})


urlpatterns = [path(listener.WORKER_API[1:], write)]

if __name__ == "__main__":
    settings.configure(
        ROOT_URLCONF=__name__, DATABASES=labelhub.DATABASES, LOGGING=labelhub.LOGGING
    )
    application = get_wsgi_application()
    connection.cursor().execute("CREATE TABLE IF NOT EXISTS bare (body text)")
    listener.run(application, listener.listen("127.0.0.1", int(sys.argv[1])))
