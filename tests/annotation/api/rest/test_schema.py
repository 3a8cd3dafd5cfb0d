import re

import schemathesis
from django.core import signals
from django.core.handlers.wsgi import WSGIHandler
from django.db import close_old_connections, transaction
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema
from hypothesis import HealthCheck, Phase, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from annotation.api.rest.router import router

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


def test_the_schema_is_valid_and_describes_every_operation(client):
    document = client.get("/api/v1/schema/").json()
    validate_schema(document)
    assert not GENERATOR_STATS
    assert document["servers"] == [{"url": "/api/v1"}]
    described = [one["operationId"] for path in document["paths"].values() for one in path.values()]
    served = [method for url in router.urls for method in url.callback.actions if method != "head"]
    assert len(set(described)) == len(described) == len(served)


def test_a_hosts_own_schema_leaves_the_api_out():
    assert SchemaGenerator(patterns=router.urls).get_schema(public=True)["paths"] == {}


def test_the_api_keeps_to_its_schema(api, furnished, settings, request):
    settings.ALLOWED_HOSTS = ["localhost"]
    # As Django's test client does, or the end of a request would end the test's transaction.
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
        request.addfinalizer(lambda signal=signal: signal.connect(close_old_connections))
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/", WSGIHandler())
    reached = set()

    def check(operation):
        kind = re.search(r"(\w+)/\{id\}", operation.path)
        path = {"slug": "study"} | ({"id": furnished[1][kind[1]]} if kind else {})
        modes = [operation.as_strategy(mode, path_parameters=path) for mode in GenerationMode]

        @hypothesis_settings(
            max_examples=8,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of(modes))
        def conforms(case):
            with transaction.atomic():
                response = case.call(headers={"Authorization": f"Bearer {api.secret}"})
                transaction.set_rollback(True)
            case.validate_response(response, checks=CHECKS)
            if response.status_code < 300:
                reached.add(operation.definition.raw["operationId"])

        conforms()

    operations = [result.ok() for result in schema.get_all_operations()]
    # Deleted files are not rolled back.
    for operation in sorted(operations, key=lambda operation: operation.method == "delete"):
        check(operation)
    # Otherwise only the shape of errors would have been checked.
    reads = {one.definition.raw["operationId"] for one in operations if one.method == "get"}
    of_groups = {"get_group_comparison", "list_items_by_group"}
    of_runs = {"get_evaluation", "get_audit", "get_plan"}
    assert reads - reached == {"preview_undo", *of_runs, *of_groups}
