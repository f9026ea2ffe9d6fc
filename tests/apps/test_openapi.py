"""The OpenAPI document against the routes, and against what they really take and return."""

import json
import re
import subprocess
import sys

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import URLResolver, get_resolver
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from jsonschema import Draft202012Validator

from apps.annotation import exports
from apps.annotation.review import files as review_files
from apps.core.accounts import api_token, ensure_account
from apps.pipeline.models import Run
from apps.site.openapi.document import FORM, JSON, document
from apps.site.openapi.operations import OPERATIONS
from tests import abstract_pages, audited, auditing, checking, extractors, faithful_pages, meeting_pages, samples

PAGES = {"api/", "api/docs/"}
RATINGS = b"item,rater,value\n1,ann,1\n1,bo,2\n2,ann,4\n2,bo,4\n3,ann,5\n3,bo,3\n"
STUDY = "studies/{study_id}/"


def routes(patterns, prefix=""):
    for entry in patterns:
        route = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, route)
        elif route.startswith("api/") and route not in PAGES:
            path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route.removeprefix("api/"))
            yield from (f"{m.upper()} {path}" for m in entry.callback.cls.http_method_names if m != "options")


def declared():
    return {
        f"{method.upper()} {path.removeprefix('/api/')}": operation
        for path, own in document()["paths"].items()
        for method, operation in own.items()
    }


def closed(schema):
    """Clients should allow for new fields. Here, one that is not declared is a fault."""
    return {"additionalProperties": False} | schema if "properties" in schema else schema


def check(value, schema):
    components = {"schemas": {name: closed(each) for name, each in document()["components"]["schemas"].items()}}
    Draft202012Validator(schema | {"components": components}).validate(value)


class Caller:
    """Sends each route its documented example, and holds both request and response to the document."""

    def __init__(self):
        self.token, self.ids, self.used = api_token(ensure_account("owner"), name=""), {}, set()

    def __call__(self, route, *, token=None, query=None, status=None, **changes):
        method, _, path = route.partition(" ")
        operation, token = declared()[route], self.token if token is None else token
        assert set(query or ()) <= {each["name"] for each in operation.get("parameters", ())}
        options = {"query_params": query, "headers": {"Authorization": f"Token {token}"} if token else {}}
        for media, content in operation.get("requestBody", {}).get("content", {}).items():
            options["data"] = content["examples"]["Example"]["value"] | changes
            if media == JSON:
                options["content_type"] = JSON
            if not status:
                check(options["data"] | ({"file": ["a file"]} if media == FORM else {}), content["schema"])
        response = getattr(Client(), method.lower())(f"/api/{path.format(**self.ids)}", **options)
        responses, code = operation["responses"], str(response.status_code)
        assert code == str(status or min(responses)), response.getvalue()
        self.used.add(route)
        if not (content := (responses.get(code) or responses["4XX"]).get("content")):
            assert response.content == b""
            return None
        schema = content[response["Content-Type"].partition(";")[0]]["schema"]
        if response.streaming:
            return response.getvalue()
        check(response.json(), schema)
        return response.json()


@pytest.fixture
def call():
    return Caller()


def test_the_document_is_valid_and_made_without_warnings():
    document.cache_clear()
    validate_schema(document())
    assert not GENERATOR_STATS
    named = set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document())))
    assert named == set(document()["components"]["schemas"])


def test_it_has_every_route_and_method_and_no_other():
    assert set(declared()) == set(routes(get_resolver().url_patterns)) == set(OPERATIONS)


def test_it_says_who_may_call_each_route():
    found = {route: (own["x-roles"], own["security"]) for route, own in declared().items()}
    assert found["GET runs/"] == (["any researcher"], [{"token": []}])
    assert found["POST crowd/{secret}/"] == (["anyone"], [{}])
    assert found[f"GET {STUDY}report/"] == (["analyst", "owner"], [{"token": []}, {"link": []}])


def test_a_new_study_takes_one_phases_settings_at_the_top():
    schema = declared()["POST studies/"]["requestBody"]["content"][JSON]["schema"]
    valid = Draft202012Validator(schema | {"components": document()["components"]}).is_valid
    study, phase = (
        {"name": "n", "corpus": "c"},
        {"protocol": "likert", "systems": ["a"], "criteria": [], "scale": "1-7"},
    )
    assert valid(study | phase) and valid(study | {"phases": [phase], "raters_per_item": 2})
    assert not valid(study) and not valid(study | phase | {"raters": 2})
    assert "default" not in document()["components"]["schemas"]["NewStudy"]["properties"]["raters_per_item"]


def test_every_route_answers_as_declared(call, do):
    facts = {
        "dialogue": "A: day is 1.\nB: size is big.",
        "summaries": {"kestrel": "day is 1.", "osprey": "size is big.", "reference": "day is 1."},
    }
    lines = samples.jsonl(line | facts for line in samples.lines(3))
    imported = call("POST imports/", file=SimpleUploadedFile("calls.jsonl", lines.encode()))
    call.ids["corpus_id"] = imported["corpus_id"]
    call("GET corpora/", query={"page": 1})
    assert call("GET corpora/{corpus_id}/dialogues/", query={"q": "", "split": ""})["results"]
    call("GET corpora/{corpus_id}/export.jsonl")

    assert call("POST runs/estimate/")["full_calls"]
    call.ids["run_id"] = call("POST runs/", models=["keeps-1", "keeps-2"])["id"]
    call("POST runs/{run_id}/cancel/")
    call("POST runs/{run_id}/resume/")
    do(Run.objects.get())
    assert call("GET runs/{run_id}/")["picked"]
    call("GET runs/{run_id}/picks/")
    standing, pairs = "corpora/{corpus_id}/standing-questions/", "corpora/{corpus_id}/questions/"
    call(f"POST {standing}")
    call(f"POST {pairs}", changes=[], undo=call(f"POST {pairs}")["edits"][0]["id"])
    do(Run.objects.first())
    assert call(f"GET {pairs}", query={"dialogue": "call-0"})["recomputation"]["recomputed"] == 1
    assert call(f"GET {standing}")["questions"]
    call("GET runs/")
    call.ids["run_id"] = call("POST runs/", method="finetune", models=["keeps-1"], options={})["id"]
    do(Run.objects.get(method="finetune"))
    assert call("GET runs/{run_id}/")["losses"] and call("GET runs/{run_id}/adapter.zip")

    compared, call.ids["name"] = "corpora/{corpus_id}/comparison/", "comparison.csv"
    do(Run.objects.get(id=call(f"POST {compared}", work="subpools")["pending"]["subpools"]["run"]))
    assert call(f"POST {compared}")["scores"] and call(f"GET {compared}", query={"split": ""})["pool_size"]
    assert call(f"GET {compared}{{name}}")

    call.ids["name"] = call("POST models/")["name"]
    assert call("POST models/{name}/test/")["test"]["state"] == "queued"
    call.ids["pool_id"] = call("POST pools/")["id"]
    for route in ("GET models/", "GET models/{name}/", "PATCH models/{name}/", "GET pools/", "PUT pools/{pool_id}/"):
        call(route)
    call("DELETE pools/{pool_id}/")
    call("DELETE models/{name}/")

    call("GET plan/", query={"preference": 0.6})
    call("POST agreement/", file=SimpleUploadedFile("ratings.csv", RATINGS))
    call("POST studies/import/", file=SimpleUploadedFile("ratings.csv", RATINGS))
    systems = list(samples.SYSTEMS)
    call.ids["study_id"] = call("POST studies/", systems=systems)["id"]
    call(f"GET {STUDY}report/")
    practice = {"dialogue": "A: Hello", "summaries": ["Hello", "Bye"], "answers": {"preference": ["A"]}}
    call(f"PUT {STUDY}definition/", systems=systems, consent="Do you agree?", practice=[practice])
    for route in ("GET studies/", f"GET {STUDY}", f"GET {STUDY}definition/", f"GET {STUDY}preview/"):
        call(route)

    call.ids["secret"] = call(f"POST {STUDY}open-link/")["url"].split("/")[-2]
    tokens = [call("POST crowd/{secret}/", token="")["token"], call(f"POST {STUDY}raters/")["links"][0].split("/")[-2]]
    call(f"DELETE {STUDY}open-link/")
    for token, answer in zip(tokens, ("A", "tie"), strict=True):
        assert call(f"GET {STUDY}rate/", token=token)["consent"]
        screen = call(f"POST {STUDY}consent/", token=token)
        while item := screen["item"]:
            screen = call(
                f"POST {STUDY}rate/", token=token, assignment=item["assignment"], answers={"preference": answer}
            )

    call.ids["item_id"] = call(f"GET {STUDY}disputes/")["results"][0]["item"]
    call(f"GET {STUDY}adjudicate/")
    call(f"GET {STUDY}adjudicate/{{item_id}}/")
    call(f"POST {STUDY}adjudicate/", assignment=call.ids["item_id"])
    call(f"GET {STUDY}dashboard/")
    call(f"GET {STUDY}report/", query={"names": "true"})
    for call.ids["name"] in {name.partition(".")[2]: name for name in exports.FILES}.values():  # One of each format.
        assert call(f"GET {STUDY}export/{{name}}", query={"all": "true"})

    call.ids["rater_id"] = call(f"GET {STUDY}raters/")["results"][1]["id"]
    call(f"POST {STUDY}raters/{{rater_id}}/exclude/")
    assert call(f"GET {STUDY}report/")["exclusions"]
    for ending in ("raters/{rater_id}/restore/", "raters/{rater_id}/revoke/", "close/", "reopen/"):
        call(f"POST {STUDY}{ending}")
    call.ids["study_id"] = call("POST studies/", name="r", protocol="review", systems=systems, template="soap")["id"]
    assignment = call(f"GET {STUDY}rate/")["item"]["assignment"]
    call(f"POST {STUDY}rate/draft/", assignment=assignment)
    call(f"POST {STUDY}rate/", assignment=assignment, answers={"decision": "corrected"})
    call("POST corpora/{corpus_id}/unblind/")
    for route in (
        "GET {}reviews/",
        "GET {}training-set/",
        "POST {}training-set/",
        "GET {}report/",
        "GET {}definition/",
    ):
        assert call(route.format(STUDY))
    for call.ids["name"] in review_files.FILES:
        assert call(f"GET {STUDY}reviews/export/{{name}}")
    abstract_pages.call_routes(call)
    auditing.call_routes(call)
    audited.call_result_routes(call)
    checking.call_routes(call)
    faithful_pages.call_routes(call, do)
    extractors.call_routes(call, do)
    assert call("GET workers/")["workers"]
    meeting_pages.call_routes(call, do)
    assert call("GET schema/", token="") == call("GET openapi.json", token="") == document()
    assert call.used == set(OPERATIONS)


@pytest.mark.parametrize(("protocol", "answer"), [("likert", 4), ("ranking", [2, 1, 2]), ("best", "A C")])
def test_the_other_protocols_answer_as_declared(call, graded_study, protocol, answer):
    call.ids["study_id"] = graded_study(protocol, items=2).id
    screen = call(f"GET {STUDY}rate/")
    while item := screen["item"]:
        answers = {question["name"]: answer for question in screen["questions"]}
        screen = call(f"POST {STUDY}rate/", assignment=item["assignment"], answers=answers)
    call(f"POST {STUDY}close/")
    for ending in ("report/", "dashboard/", "definition/", "adjudicate/"):
        call(f"GET {STUDY}{ending}")


def test_refusals_are_as_declared(call, study):
    call.ids = {"study_id": study.id, "run_id": 999}
    assert call("GET studies/", token="", status=401)["detail"]
    assert call("GET runs/{run_id}/", status=404)["detail"]
    assert call("POST runs/", limit="many", status=400)["limit"]
    assert call(f"POST {STUDY}rate/", assignment=999, status=409)["detail"]
    assignment = call(f"GET {STUDY}rate/")["item"]["assignment"]
    assert call(f"POST {STUDY}rate/", assignment=assignment, answers={}, status=422)["detail"]


def test_the_reference_is_public_whole_and_self_contained(client, owner):
    response = client.get("/api/", follow=True)
    assert response.redirect_chain == [("/api/docs/", 302)]
    anchors = re.findall(r' id="([^"]+)"', response.text)
    assert len(anchors) == len(set(anchors))
    assert {own["operationId"] for own in declared().values()} <= set(anchors)
    assert set(re.findall(r'href="#([^"]+)"', response.text)) <= set(anchors)
    assert not re.search(r'<style|<script(?![^>]* src="/static/)| style=|(href|src)="(\w+:)?//', response.text)
    assert 'href="/api/docs/"' in owner.get("/account/").text


def test_loading_the_routes_does_not_load_the_generator():
    script = "import django, sys; django.setup(); import apps.site.urls; sys.exit('drf_spectacular' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
