"""What an administrator relies on: the health endpoint, `doctor`, logs, and the settings behind a proxy."""

import json
import logging

import pytest
from django.db import OperationalError
from django.test import Client

from apps.core.logs import Formatter
from apps.pipeline import runs, workers
from apps.site import doctor
from tests import samples

SECRET = "Mme Quillebeuf"


def test_health_needs_no_sign_in_and_fails_only_with_the_database(client, monkeypatch, worker):
    assert client.get("/health/").json() == {"database": True, "worker": True}
    worker.delete()
    assert (response := client.get("/health/")).json()["worker"] is False and response.status_code == 200

    def down():
        raise OperationalError

    monkeypatch.setattr(workers, "serving", down)
    assert client.get("/health/").status_code == 503


def test_doctor_names_a_run_that_no_worker_will_take(command, load):
    assert json.loads(command("doctor", "--json"))["ok"]
    run = runs.create_run(method="summarise", corpus=load(samples.lines(1)).corpus, models=["keeps-1"])
    [problem] = [each for each in doctor.examine() if each.level == "problem"]
    assert problem.message == f"Run {run.id} waits for a worker. Start one with `secondread worker --queues cpu`."
    with pytest.raises(SystemExit, match="1"):
        command("doctor")


@pytest.mark.parametrize(
    ("address", "level"), [("http://10.0.0.5", "warning"), ("example.org", "problem"), ("https://a.org/b", "problem")]
)
def test_doctor_checks_the_address(settings, address, level):
    settings.SITE_URL = address
    assert {each.check: each.level for each in doctor.examine()}["address"] == level


def test_a_failed_request_is_logged_without_its_address_or_its_errors_words(owner, load, monkeypatch, caplog):
    def fail(*arguments, **options):
        try:
            raise KeyError(SECRET)
        except KeyError as error:
            raise ValueError(SECRET) from error

    corpus = load(samples.lines(1)).corpus
    monkeypatch.setattr("apps.corpus.views.render", fail)
    owner.raise_request_exception = False
    caplog.handler.setFormatter(Formatter())
    assert owner.get(f"/corpora/{corpus.id}/", {"q": SECRET}).status_code == 500
    logging.getLogger("gunicorn.error").error("Error handling %s", SECRET, exc_info=ValueError(SECRET))
    assert "GET /corpora/<int:corpus_id>/ gave 500" in caplog.text and "KeyError\nwhich led to:" in caplog.text
    assert "Quillebeuf" not in caplog.text


def test_behind_a_proxy_only_plain_http_is_redirected(settings):
    settings.BEHIND_TLS = settings.SECURE_SSL_REDIRECT = True
    said = ({}, {"X-Forwarded-Proto": "https"}, {"X-Forwarded-Proto": "http"})
    assert [Client().get("/health/", headers=headers).status_code for headers in said] == [200, 200, 301]


def test_the_documented_deployment_passes_djangos_checks(site):
    site.environment["SECONDREAD_URL"] = "https://secondread.example.org"
    result = site.attempt("check", "--deploy", "--fail-level", "WARNING")
    assert "no issues (0 silenced)" in result.stdout, result.stderr
