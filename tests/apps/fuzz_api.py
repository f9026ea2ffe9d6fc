"""`make fuzz`: schemathesis against every API route, in process. pytest does not collect it unless it is named.

It follows the walk of test_openapi.py, so that each route is met with made-up data in the state that it needs. Each
request is rolled back. No worker runs, PubMed and the endpoint are stand-ins, and any other connection fails the test.
"""

import socket
from contextlib import suppress

import pytest
import schemathesis
from django.core import signals
from django.core.handlers.wsgi import WSGIHandler
from django.db import close_old_connections, transaction
from django.utils import timezone
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.core.errors import SerializationError
from schemathesis.specs.openapi import checks

from apps.annotation import design
from apps.pipeline.models import Worker
from apps.site.openapi.document import JSON, document
from tests.apps import test_openapi as walk
from tests.damage import reshaped, seeded
from tests.pubmed import ncbi  # noqa: F401
from tests.stand_in import StandIn

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


class Fuzzer(walk.Caller):
    def __init__(self, endpoint):
        super().__init__()
        self.schema, self.app, self.endpoint = schemathesis.openapi.from_dict(document()), WSGIHandler(), endpoint
        self.faults, self.requests = set(), 0

    def __call__(self, route, *, token=None, query=None, status=None, **changes):
        if route not in self.used:
            self.fuzz(route, self.token if token is None else token, changes)
        Worker.objects.update(seen_at=timezone.now())  # However long that took, the walk's worker is still alive.
        return super().__call__(route, token=token, query=query, status=status, **changes)

    def fuzz(self, route, token, changes):
        method, _, path = route.partition(" ")
        operation, declared = self.schema[f"/api/{path}"][method], walk.declared()[route]
        contents = declared.get("requestBody", {}).get("content", {})
        sound = {}
        for content in contents.values():
            sound = content["examples"]["Example"]["value"] | changes
        if upload := sound.get("file"):
            sound["file"] = [(upload.name, upload.read())]
            upload.seek(0)

        modes = list(schemathesis.GenerationMode)[: 2 if contents or operation.query else 1]  # Positive, then negative.
        examples = seeded.max_examples // (1 if contents else 3 if operation.query else 10)

        @settings(seeded, max_examples=examples, phases=[Phase.generate])
        @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes]), st.data())
        def attempt(case, data):
            if data.draw(st.integers(0, 5)) < 5:
                case.path_parameters = {name: self.ids[name] for name in case.path_parameters}
            # What is wholly random seldom gets past the first check, so most bodies are sound but for one part.
            if sound and isinstance(case.body, dict) and (how := data.draw(st.integers(0, 3))) < 3:
                if how and case.body:
                    key = data.draw(st.sampled_from(sorted(case.body)))
                    case.body = sound | {key: case.body[key]}
                elif JSON in contents:
                    case.body = data.draw(reshaped(sound).filter(lambda body: isinstance(body, dict)))
            self.send(route, case, token)

        # As Django's own test client does, or the test's transaction would end with the first request.
        for signal in (signals.request_started, signals.request_finished):
            signal.disconnect(close_old_connections)
        attempt()

    def send(self, route, case, token):
        if isinstance(case.body, dict) and isinstance(case.body.get("source"), str):
            case.body["source"] = self.endpoint if case.body.get("served_model") else "made-up/model"
        case.headers.pop("Authorization", None)
        headers = {"Authorization": f"Token {token}"} if token else {}
        with transaction.atomic(), suppress(SerializationError):
            try:
                case.validate_response(case.call(app=self.app, headers=headers), checks=CHECKS)
            except SerializationError:
                raise
            except (Exception, BaseExceptionGroup) as error:
                fault = str(getattr(error, "exceptions", [error])[0])
                if (route, fault[:60]) not in self.faults:
                    print(f"\n{route} {case.path_parameters} {case.query} {case.body!a:.600}\n{fault:.900}")
                self.faults.add((route, fault[:60]))
            self.requests += 1
            transaction.set_rollback(True)
        design._design.cache_clear()  # A revision that was rolled back comes again.


@pytest.fixture
def endpoint(ncbi, monkeypatch):  # noqa: F811
    """Its address. PubMed's stand-in is the only thing that a request may reach."""
    strays, look_up = [], socket.getaddrinfo

    def only_stand_in(host, port, *rest, **named):
        if (host, port) != ncbi.server_address:
            strays.append((host, port))
            raise OSError("refused by the test")
        return look_up(host, port, *rest, **named)

    with StandIn() as server:
        monkeypatch.setattr(socket, "getaddrinfo", only_stand_in)
        yield server.endpoint().url
    assert not strays


def test_no_request_gets_a_server_error_or_an_undeclared_answer(endpoint, do):
    fuzzer = Fuzzer(endpoint)
    walk.test_every_route_answers_as_declared(fuzzer, do)
    print(f"{fuzzer.requests} requests to {len(fuzzer.used)} routes")
    assert not fuzzer.faults
