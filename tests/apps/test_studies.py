import csv
import io
import json
import re
import sqlite3

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.utils import timezone

from apps.annotation.models import Answer, Assignment, Study
from apps.core.accounts import api_token, ensure_account
from apps.pipeline.models import Run
from apps.site import demo
from secondread.errors import UserError
from tests import samples


def body(response):
    return b"".join(response.streaming_content).decode()


def test_one_form_makes_the_study_and_shows_its_links_once(load, owner):
    corpus = load(samples.lines()).corpus
    form = {"name": "one", "corpus": corpus.id, "protocol": "likert", "systems": samples.SYSTEMS, "criteria": "fluency"}
    page = owner.post(
        "/studies/new/", form | {"raters_per_item": 4, "count": 4, "days": 7, "names": "Maya"}, follow=True
    )
    study = Study.objects.get()
    assert (study.item_count, [question.name for question in study.questions.all()]) == (12, ["fluency"])
    assert [rater.name for rater in study.raters.all()] == ["owner", "Maya", "Rater 1", "Rater 2", "Rater 3"]
    assert len(set(re.findall(r"/join/[\w-]+/", page.text))) == 4
    assert "/join/" not in owner.get(f"/studies/{study.id}/people/").text


def test_a_refused_form_keeps_what_was_typed_and_stores_nothing(load, owner):
    form = {
        "name": "typed",
        "corpus": load(samples.lines()).corpus.id,
        "protocol": "pairwise",
        "systems": samples.SYSTEMS,
    }
    page = owner.post("/studies/new/", form | {"raters_per_item": 2, "count": 2, "days": 7, "names": "Bo, bo"})
    assert "already has someone named" in page.text
    assert 'value="typed"' in page.text
    assert not Study.objects.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"systems": ["kestrel", "kestrel"]}, "two different systems, not 1"),
        ({"systems": ["kestrel", "crow"]}, 'no system "crow". Its systems are: kestrel, osprey'),
        ({"raters_per_item": 0}, "from 1 to"),
        ({"split": "test"}, "No dialogue in calls"),
        ({"protocol": "likert", "criteria": ["charm"]}, '"charm" is not a criterion'),
    ],
)
def test_a_study_that_cannot_work_is_refused(make_study, options, message):
    with pytest.raises(UserError, match=message):
        make_study(**options)


def test_dialogues_that_lack_a_system_are_left_out_and_counted(load, command):
    records = samples.lines()
    del records[0]["summaries"]["osprey"]
    records[1]["summaries"]["osprey"] = "<think>It never got to the summary"
    load(records)
    said = command("study", "create", "s", "--corpus", "calls", "--protocol", "pairwise", "--systems", "kestrel,osprey")
    assert "4 items, from 4 of the 6 dialogues" in said


def test_the_export_gives_the_agreement_command_the_studys_own_figures(make_study, visitor, command, tmp_path):
    study = make_study(name="s", items=12)
    for answers in (["A", "B", "tie"] * 4, ["A", "tie"] * 6):
        rater = visitor(study)
        for answer in answers:
            rater.post(preference=answer, comment='=HYPERLINK("x"), and\nmore')
    export = command("study", "export", "s")
    (tmp_path / "r.csv").write_text(export)
    assert {row["comment"] for row in csv.DictReader(io.StringIO(export))} == {'\'=HYPERLINK("x"), and\nmore'}
    from_file = json.loads(command("agreement", tmp_path / "r.csv", "--scale", "kestrel,osprey,tie", "--json"))
    report = json.loads(command("study", "report", "s", "--json"))["questions"]["preference"]
    assert report["preference"]["tie"]["ratings"] == 10
    assert {key for key in report if report[key] != from_file["questions"]["preference"].get(key)} <= {
        "prompt",
        "phase",
        "scale_given",
    }


def test_the_results_page_and_its_downloads_agree(study, visitor, owner):
    assert "No ratings yet" in owner.get(study.get_absolute_url()).text
    visitor(study).finish()
    assert "Agreement is undefined, because no item has two ratings." in owner.get(study.get_absolute_url()).text
    visitor(study).finish()
    assert "Fleiss’ κ is 1.00" in owner.get(study.get_absolute_url()).text
    files = {
        n: body(owner.get(f"/studies/{study.id}/export/{n}")) for n in ("report.csv", "report.json", "ratings.json")
    }
    assert json.loads(files["report.json"])["questions"]["preference"]["preference"]["kestrel"]["value"] == 0.5
    assert "preference,fleiss_kappa,,1.0," in files["report.csv"]
    assert len(json.loads(files["ratings.json"])) == 12


def test_likert_results_give_each_systems_mean(make_study, visitor, owner, command, tmp_path):
    study = make_study("likert", items=3, criteria=["fluency"])
    for _ in range(2):
        rater = visitor(study)
        while rater.page.has_item:
            rater.post(fluency="5" if rater.page.notes[0][0] == "Good" else "2")
    assert "kestrel has the highest mean, 4.00 out of 5" in owner.get(study.get_absolute_url()).text
    (tmp_path / "r.csv").write_text(command("study", "export", study.name))
    from_file = json.loads(command("agreement", tmp_path / "r.csv", "--json"))["questions"]["fluency"]
    assert {system: mean["value"] for system, mean in from_file["means"].items()} == {"kestrel": 4, "osprey": 3}


@pytest.mark.skipif(connection.vendor != "sqlite", reason="the limit is SQLite's")
def test_large_exports_stream_and_stay_within_sqlites_oldest_variable_limit(make_study, owner, request):
    usual = connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
    request.addfinalizer(lambda: connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, usual))
    study = make_study(items=2100)
    rater, question = study.raters.get(), study.questions.get()
    now = timezone.now()
    assignments = Assignment.objects.bulk_create(
        Assignment(
            rater=rater, item=item, order=[s.id for s in item.slots.all()], state="rated", shown_at=now, saved_at=now
        )
        for item in study.items.prefetch_related("slots").iterator(500)
    )
    Answer.objects.bulk_create(Answer(assignment=a, question=question, slot_id=a.order[0]) for a in assignments)
    owner.post(f"/studies/{study.id}/close/")
    assert len(body(owner.get(f"/studies/{study.id}/export/ratings.csv")).splitlines()) == 2101
    assert len(body(owner.get(f"/corpora/{study.corpus_id}/export.jsonl")).splitlines()) == 2100


def test_the_whole_job_through_the_api():
    api = Client(headers={"Authorization": f"Token {api_token(ensure_account('owner'), name='')}"})

    def post(url, client=api, **data):
        return client.post(f"/api/{url}", data, content_type="application/json")

    assert (post("studies").status_code, post("nothing/").json()) == (308, {"detail": "There is no such route."})
    file = SimpleUploadedFile("a.jsonl", samples.jsonl(samples.lines(2)).encode())
    corpus = api.post("/api/imports/", {"file": file, "corpus": "calls"}).json()["corpus_id"]
    assert api.get(f"/api/corpora/{corpus}/dialogues/?q=call-1").json()["count"] == 1
    assert post("studies/", name="s", corpus="calls", protocol="pairwise", systems=["kestrel"]).status_code == 400
    study = post("studies/", name="s", corpus="calls", protocol="pairwise", systems=samples.SYSTEMS).json()["id"]
    for link in post(f"studies/{study}/raters/", count=2).json()["links"]:
        rater = Client(headers={"Authorization": f"Token {link.split('/')[-2]}"})
        item = rater.get(f"/api/studies/{study}/rate/").json()["item"]
        assert post(f"studies/{study}/rate/", rater, assignment=item["assignment"]).status_code == 422
        while item:
            answers = {"preference": "A" if "Good" in item["summaries"][0] else "B"}
            item = post(f"studies/{study}/rate/", rater, assignment=item["assignment"], answers=answers).json()["item"]
    assert post(f"studies/{study}/close/").json()["closed"]
    assert api.get(f"/api/studies/{study}/report/").json()["questions"]["preference"]["fleiss_kappa"]["value"] == 1
    export = api.get(f"/api/studies/{study}/export/ratings.csv", headers={"Accept": "text/csv"})
    assert len(body(export).splitlines()) == 5


def test_the_demo_installs_once_and_marks_what_is_not_real(owner):
    first, again = (demo.install(ensure_account("owner")) for _ in range(2))
    assert (first, Study.objects.count()) == (again, 5)
    assert "Made up, model-written" in owner.get(f"/studies/{first.id}/rate/").text
    assert set(Run.objects.get(method="quartz").selections.values_list("document__language", flat=True)) == {"en"}
    simulated = Study.objects.get(raters__name="Simulated 1")
    assert "These ratings are simulated." in owner.get(simulated.get_absolute_url()).text
    ratings = json.loads(body(owner.get(f"/studies/{simulated.id}/export/ratings.json")))
    assert {rating["simulated"] for rating in ratings} == {"yes"}
