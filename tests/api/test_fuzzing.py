"""Schemathesis on both APIs: no server error, and no reply outside the document.

Every run sends the same requests. `FUZZ_EXAMPLES=50` generates that many for each operation that
fit its schema, and as many that don't.
"""

import os
from contextlib import contextmanager, nullcontext, suppress
from unittest import SkipTest

import pytest
import requests
import schemathesis
from django.db import transaction
from django.test import Client
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from hypothesis.internal.conjecture import providers
from schemathesis import GenerationMode
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.api.site import DOCUMENTS, Site, read_document

pytestmark = pytest.mark.fuzz

IS_DEEP = "FUZZ_EXAMPLES" in os.environ
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "4"))
# No document has a 500, and only the calls to a model may answer 502 to 504.
CHECKS = [
    status_code_conformance,
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
]
# One request in so many keeps the ids that were made up for it.
UNFILLED_EVERY = 4
# The same code reads these for every route, so a quick run tries them on one.
SHARED_PARAMETERS = {"adventure_id", "world", "id", "cursor", "limit", "order"}
HUGE = 10**20
EDGES = {int: HUGE, list: [HUGE]}


@pytest.fixture
def site(transactional_db, model, settings, monkeypatch):
    settings.RATE_LIMITS = False
    # Hypothesis also draws on the literals of whichever modules earlier tests have imported.
    monkeypatch.setattr(providers, "_get_local_constants", providers.Constants)
    providers.CONSTANTS_CACHE.cache.clear()
    return Site(model)


def choose_modes(operation):
    """Building a generator is most of a quick run's time, so it has one, and only for a body."""
    if IS_DEEP:
        return list(GenerationMode)
    methods = operation.schema.raw_schema["paths"][operation.path]
    has_twin = operation.method == "put" and "patch" in methods
    return [GenerationMode.POSITIVE] if operation.body and not has_twin else []


def generate_cases(operation):
    cases = []
    for mode in choose_modes(operation):

        @seed(0)
        @settings(
            max_examples=EXAMPLES,
            phases=[Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode))
        def collect(case):
            cases.append(case)

        with suppress(Unsatisfiable, SkipTest):  # An operation with no input has no wrong one.
            collect()
    return cases


def make_documented_case(site, operation):
    body = operation.definition.raw.get("requestBody", {}).get("content", {})
    example = body.get("application/json", {}).get("example")
    case = operation.Case(
        path_parameters={each.name: "1" for each in operation.path_parameters},
        query={each.name: "a" for each in operation.query if each.is_required},
        **({"body": example, "media_type": "application/json"} if example else {}),
    )
    return point_at(site, case)


def make_edge_cases(site, operation):
    """Put what databases choke on in each place of a request that is otherwise sound."""
    for location in ("path_parameters", "query"):
        for each in getattr(operation, location):
            if IS_DEEP or each.name not in SHARED_PARAMETERS or operation.path.endswith("/turns/"):
                is_number = "integer" in str(each.definition["schema"])
                case = make_documented_case(site, operation)
                getattr(case, location)[each.name] = HUGE if is_number else "a\0"
                yield case
    example = make_documented_case(site, operation).body
    for name, value in example.items() if isinstance(example, dict) else ():
        if type(value) in EDGES:
            case = make_documented_case(site, operation)
            case.body[name] = EDGES[type(value)]
            yield case


def list_cases(site, operation):
    yield make_documented_case(site, operation)
    yield from make_edge_cases(site, operation)
    for number, case in enumerate(generate_cases(operation), 1):
        yield point_at(site, case) if number % UNFILLED_EVERY else case


def point_at(site, case):
    for name, value in case.path_parameters.items():
        case.path_parameters[name] = site.fill_path(case.path, name) or value
    case.query = site.fill_fields(case.path, dict(case.query))
    case.body = site.fill_fields(case.path, case.body)
    return case


def send(client, case):
    """Send it through Django's test client, under which a request can be rolled back."""
    request = requests.Request(**case.as_transport_kwargs("http://testserver")).prepare()
    headers = {name: value for name, value in request.headers.items() if name != "Content-Length"}
    kind = headers.pop("Content-Type", "")
    answer = client.generic(
        request.method, request.path_url, request.body or b"", kind, headers=headers
    )
    received = {name: [value] for name, value in answer.items()}
    response = schemathesis.Response(
        answer.status_code, received, answer.getvalue(), request, elapsed=0, verify=True
    )
    return response, answer.exc_info and answer.exc_info[1]


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@pytest.mark.parametrize("api", DOCUMENTS)
def test_no_request_breaks_the_server_or_its_document(site, api):
    schema = schemathesis.openapi.from_dict(read_document(api))
    schema.config.generation.update(with_security_parameters=False)
    operations = [each.ok() for each in schema.get_all_operations()]
    client = Client(raise_request_exception=False, headers=site.headers)
    # The game API works on threads of its own, so what it deletes stays deleted.
    isolated = nullcontext if api == "game" else rolled_back
    faults, succeeded = {}, set()

    for operation in sorted(operations, key=lambda each: each.method == "delete"):
        for case in list_cases(site, operation):
            with isolated():
                response, error = send(client, case)
            if response.status_code < 300:
                succeeded.add(operation.label)
            try:
                case.validate_response(response, checks=CHECKS)
            except FailureGroup as failed:
                failure, sent = failed.exceptions[0], response.request
                cause = repr(error) if error else f"{failure.title}: {failure.message}"
                faults.setdefault(
                    f"{operation.label}: {' '.join(cause.split())[:200]}",
                    f"{sent.path_url} {sent.body!r}"[:500],
                )

    assert not faults, "\n\n".join(f"{fault}\n{sent}" for fault, sent in faults.items())
    # Otherwise a site that the requests miss would pass for a sound one.
    assert len(succeeded) > 0.8 * len(operations)
