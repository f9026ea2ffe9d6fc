import csv
import io
import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from apps.annotation import people, studies
from apps.core import environment
from apps.core.accounts import ensure_account
from apps.core.models import Event
from apps.site.removal import remove_corpus
from secondread.errors import UserError
from tests import reports
from tests.apps.conftest import signed_in


def logged(**filters):
    """Oldest first."""
    text = signed_in("admin").get("/audit-log/export.csv", filters).getvalue().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))[::-1]


def brief(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def test_pages_routes_and_commands_are_logged_without_their_text(study, owner, outsider, api, command):
    document, corpus = study.corpus.documents.first(), f"corpora/{study.corpus_id}/"
    for url in (f"/{corpus}?q=knee", document.get_absolute_url(), document.get_absolute_url(), "/corpora/"):
        owner.get(url)
    api.get(f"{corpus}export.jsonl")
    outsider.get(f"/studies/{study.id}/export/my knee")
    owner.post(f"/studies/{study.id}/close/")
    command("export", "--corpus", "calls")
    command("study", "export", study.name)
    rows = logged(about="calls")
    assert brief(rows, "via", "action", "study", "document", "what") == [
        ("account", "viewed", "", "", f"/{corpus}"),
        ("account", "viewed", "", str(document.id), document.get_absolute_url()),
        ("token", "exported", "", "", f"/api/{corpus}export.jsonl"),
        ("account", "refused", study.name, "", "/studies/<int:study_id>/export/<name>"),
        ("account", "changed", study.name, "", f"/studies/{study.id}/close/"),
        ("command", "exported", "", "", "export"),
        ("command", "exported", study.name, "", "study export"),
    ]
    assert [row["who"] for row in rows[:5]] == ["owner"] * 3 + ["outsider", "owner"]
    assert brief(logged(who="ADMIN"), "action", "what")[0] == ("exported", "/audit-log/export.csv")

    Event.objects.update(at=F("at") - timedelta(days=2))
    owner.get(document.get_absolute_url())
    assert len(logged(document=document.id)) == 2
    assert len(logged(document=document.id, since=Event.objects.latest("at").at.date())) == 1


def test_times_and_days_are_the_site_zones_and_the_download_keeps_utc(settings):
    settings.TIME_ZONE = "Europe/Paris"
    Event.objects.create(who="night", action="viewed", via="account", at=datetime(2026, 7, 1, 22, 30, tzinfo=UTC))
    assert logged(who="night", until="2026-07-01") == []
    assert [row["at"] for row in logged(who="night", since="2026-07-02")] == ["2026-07-01T22:30:00+00:00"]
    assert "2 Jul 2026, 00:30 CEST" in signed_in("admin").get("/audit-log/").text
    settings.TIME_ZONE = "Indian/Reunion"
    page = signed_in("admin").get("/audit-log/", headers={"Accept-Language": "fr"}).text
    assert re.search(r"2 juillet 2026.+02:30 UTC\+04", page)


@pytest.mark.parametrize("name", ["Paris", "Europe", "../Paris"])
def test_a_mistyped_zone_is_named(name, monkeypatch):
    monkeypatch.setenv("SECONDREAD_TIME_ZONE", name)
    with pytest.raises(UserError, match=f'"{name}" is not a time zone'):
        environment.time_zone()


def test_rating_writes_no_line_yet_each_item_shown_is_in_the_log_for_good(study, visitor):
    maya = visitor(study, names=["=Maya"])
    with CaptureQueriesContext(connection) as queries:
        maya.post(preference="A")
    assert not [query for query in queries if "core_event" in query["sql"]]
    shown = logged(who="maya")
    assert brief(shown, "who", "via", "action", "study") == [("'=Maya", "link", "viewed", study.name)] * 2
    assert [int(row["document"]) for row in shown] == [
        a.item.document_id for a in maya.rater.assignments.order_by("id")
    ]
    people.revoke(maya.rater)  # Which deletes the assignment that she had open.
    assert logged(who="maya") == shown
    assert len(signed_in("admin").get("/audit-log/", {"action": "viewed"}).context["rows"]) == 2


def test_a_signature_outlives_its_corpus(load, visitor):
    corpus = load(reports.lines()).corpus
    doctor = visitor(studies.create_study(name="r", corpus="calls", protocol="review", systems=["kestrel"]))
    doctor.post(decision="corrected", work=json.dumps(reports.CORRECTION))
    before, review = logged(about="calls"), doctor.rater.assignments.get().reviews.get()
    assert brief(before, "who", "action", "what")[1] == ("Expert 1", "signed", f"version 1, digest {review.digest}")
    remove_corpus(corpus, ensure_account())
    after = logged(about="calls")
    assert after[:2] == before
    assert brief(after[2:], "action", "study", "what") == [
        ("deleted", "", "1 texts, 1 ratings, 1 signed reports"),
        ("deleted", "r", "with its corpus"),
    ]
