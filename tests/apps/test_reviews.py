"""The review protocol: drafts, signatures, and what follows from them."""

import csv
import io
import json
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F, ProtectedError

from apps.annotation import crowd, exclusion, results, studies
from apps.annotation.definition import read_definition
from apps.annotation.models import Assignment
from apps.annotation.review.models import Review, Worksheet
from apps.core.accounts import ensure_account
from apps.site.removal import remove_corpus
from secondread.errors import UserError
from tests import reports
from tests.reports import AGE, ALLERGY_TURN, CORRECTION, INVENTED, REPORT


@pytest.fixture
def review_study(make_study):
    def review_study(items=1, records=None, **options):
        options = {"systems": ["kestrel"], "raters_per_item": 1} | options
        return make_study("review", records=records or reports.lines(items), **options)

    return review_study


@pytest.fixture
def expert(visitor):
    class Expert(visitor):
        @property
        def sheet(self):
            return json.loads(re.search(r'<script id="sheet"[^>]*>(.*?)</script>', self.page.source)[1])

        def draft(self, work, **fields):
            url = f"{self.url}{self.page.fields['assignment']}/draft/"
            return self.client.post(url, self.page.fields | {"work": json.dumps(work)} | fields)

        def sign(self, decision, work=None, **fields):
            data = self.page.fields | {"decision": decision, "work": json.dumps(work) if work else ""} | fields
            return self.read(self.client.post(self.url, data, follow=True))

    return Expert


def test_the_screen_shows_every_section_and_prompts_for_the_planted_faults(review_study, expert):
    doctor = expert(review_study())
    assert doctor.page.text.count("Missing from the report") == 1
    assert "Dispatch decision 10. Décision de triage Envoi du SMUR." in doctor.page.text
    found = {hint["kind"]: hint for hint in doctor.sheet["hints"]}
    assert "58" in REPORT[found["number"]["start"] : found["number"]["end"]]
    assert "parachutisme" in REPORT[found["unsupported"]["start"] : found["unsupported"]["end"]]
    assert (found["allergy"]["section"], ALLERGY_TURN in found["allergy"]["turns"]) == ("history", True)


def test_a_study_can_switch_hints_off(review_study, expert):
    doctor = expert(review_study(hints=False))
    assert doctor.sheet["hints"] == []
    assert not any(sentence["turns"] for sentence in doctor.sheet["sentences"].values())
    assert "Possibly omitted" not in doctor.page.text


def test_a_draft_comes_back_and_a_stale_tab_cannot_overwrite_it(review_study, expert):
    doctor = expert(review_study())
    assert doctor.draft({"edits": {AGE: "Deux"}}, tab="a", revision=2).json() == {"revision": 2}
    assert doctor.draft({"edits": {AGE: "Un"}}, tab="a", revision=1).status_code == 200  # It arrived late.
    refusal = doctor.draft({"edits": {AGE: "Autre"}}, tab="b", revision=1)
    assert (refusal.status_code, refusal.json()["revision"]) == (409, 2)
    stale = doctor.sign("corrected", {"edits": {AGE: "Autre"}})
    assert (stale.status, doctor.sheet["work"]["edits"], Review.objects.count()) == (409, {str(AGE): "Autre"}, 0)
    doctor.get()
    assert doctor.sheet["work"]["edits"] == {str(AGE): "Deux"}


@pytest.mark.parametrize(
    ("decision", "work", "cause"),
    [
        ("approved", CORRECTION, "You changed the text"),
        ("corrected", {"checked": ["flag-0"]}, "The text is unchanged"),
        ("approved", {"marks": CORRECTION["marks"]}, "still in the report: “58”"),
        ("corrected", CORRECTION | {"edits": {0: "Autre."}}, "still in the report: “58”"),
        ("corrected", {"edits": {0: ""}, "marks": CORRECTION["marks"][2:]}, "A major omission"),
        ("corrected", CORRECTION | {"edits": {AGE: "Femme de 58 ans.", INVENTED: ""}}, "“58”"),
        ("corrected", CORRECTION | {"added": {"plan": "Repos."}}, "A major omission"),
        ("rejected", {"checked": ["flag-0"]}, "Say why you reject it"),
        ("corrected", {"edits": dict.fromkeys(range(11), "")}, "Nothing is left"),
        ("", CORRECTION, "Choose a decision"),
    ],
)
def test_a_decision_that_contradicts_the_work_is_refused_and_the_work_is_kept(
    review_study, expert, decision, work, cause
):
    doctor = expert(review_study())
    page = doctor.sign(decision, work)
    assert (page.status, cause in page.text, Review.objects.count()) == (422, True, 0)
    assert all(len(doctor.sheet["work"][key]) == len(own) for key, own in work.items())


def test_a_review_works_with_scripts_off(review_study, expert):
    doctor = expert(review_study())
    doctor.sign("corrected", **{f"sentence-{AGE}": "Homme de 85 ans.\r\n", "add-history": ""})
    assert Review.objects.get().text == REPORT.replace("58", "85")


def test_a_signed_report_never_changes_and_an_amendment_keeps_it(review_study, expert, owner):
    doctor = expert(study := review_study(), names=["Dr Exemple"])
    fields = doctor.page.fields
    for _ in range(2):  # A double click.
        doctor.client.post(doctor.url, fields | {"decision": "corrected", "work": json.dumps(CORRECTION)})
    first = Review.objects.get()
    for change in (first.save, first.delete, Review.objects.all().delete, lambda: Review.objects.update(text="")):
        with pytest.raises(TypeError):
            change()
    with pytest.raises(ProtectedError):
        study.delete()

    url = f"{doctor.url}{first.assignment_id}/"
    doctor.get(f"{url}amend/")
    doctor.draft(CORRECTION | {"added": {}})
    assert "have not signed it" in doctor.get(url).text
    doctor.get(f"{url}amend/")
    doctor.sign("rejected", comment="Mauvais patient")
    signed = json.loads(owner.get(f"/studies/{study.id}/reviews/{first.assignment_id}/report.json").getvalue())
    assert (signed["version"], signed["signed_by"], signed["system"], signed["intact"]) == (
        2,
        "Dr Exemple",
        "kestrel",
        True,
    )
    assert [step["did"] for step in signed["history"]] == [
        *["opened", "edited", "edited", "edited", "marked", "marked", "marked", "signed"],
        *["edited", "signed"],
    ]
    earlier = doctor.client.get(f"{url}report.txt?version=1", headers={"Accept-Language": "fr"}).getvalue().decode()
    assert "VALIDÉ AVEC CORRECTIONS\nRemplacé par la version 2." in earlier
    assert "- Allergie au Doliprane." in earlier
    assert results.report(study)["review"]["systems"]["kestrel"]["decisions"]["rejected"] == study.seats == 1


def test_an_expert_keeps_their_signed_reports_once_the_study_closes(review_study, expert):
    doctor = expert(study := review_study(2))
    url = f"{doctor.url}{doctor.page.fields['assignment']}/"
    doctor.sign("approved")
    unsigned = f"{doctor.url}{doctor.page.fields['assignment']}/"
    history = f"/studies/{study.id}/history/"
    assert history in doctor.get(url).source
    studies.set_closed(study, True)
    assert url in doctor.get(history).source
    assert "Signed by Expert 1" in doctor.get(url).text
    assert [doctor.client.get(url + ending).status_code for ending in ("report.txt", "amend/")] == [200, 404]
    assert "This study has closed" in doctor.get(unsigned).text


def test_a_record_altered_in_the_database_says_so(review_study, expert):
    doctor = expert(review_study())
    doctor.sign("approved")
    with connection.cursor() as cursor:
        cursor.execute("UPDATE annotation_review SET signer = 'Someone else'")
    assert "no longer matches its fingerprint" in doctor.get(f"{doctor.url}{Review.objects.get().assignment_id}/").text


def test_a_begun_review_keeps_its_seat_over_a_break_and_its_draft_for_good(review_study, expert):
    first = expert(study := review_study())
    first.draft(CORRECTION)
    Assignment.objects.update(shown_at=F("shown_at") - timedelta(hours=12))
    second = expert(study)
    assert not second.page.has_item
    with pytest.raises(UserError, match="begun a review"):
        studies.redefine(study, read_definition(study.definition))
    with pytest.raises(UserError, match="only an administrator"):
        remove_corpus(study.corpus, ensure_account("owner"))
    Assignment.objects.update(shown_at=F("shown_at") - timedelta(days=3))
    second.get()
    second.sign("approved")
    first.get()
    assert first.sign("corrected").status == 409
    assert (len(first.sheet["work"]["marks"]), Review.objects.count()) == (3, 1)


def test_a_long_pause_counts_as_a_minute(review_study, expert):
    doctor = expert(review_study())
    for pause, work in ((timedelta(seconds=40), {"checked": ["a"]}), (timedelta(hours=2), {"checked": ["b"]})):
        Worksheet.objects.update(seen_at=F("seen_at") - pause)
        doctor.draft(work, base=Worksheet.objects.get().revision)
    doctor.sign("approved")
    assert round(Review.objects.get().seconds, -1) == 100


def test_a_reviewer_never_learns_the_system_nor_reaches_another_review(review_study, expert, api):
    doctor, other = expert(study := review_study(2)), expert(study)
    seen, url = [doctor.page.source], f"{doctor.url}{doctor.page.fields['assignment']}/"
    seen.append(json.dumps(api.acting_as(doctor.secret).get(f"studies/{study.id}/rate/").json()))
    doctor.sign("corrected", CORRECTION)
    ends = ("", "amend/", "report.json", "report.txt")
    seen += [doctor.client.get(url + end).getvalue().decode() for end in ends]
    assert "kestrel" not in " ".join(seen)
    assert {other.client.get(url + end).status_code for end in (*ends, "audio")} == {404}
    assert other.client.post(f"{url}draft/", {"work": "{}"}).status_code == 409


def test_only_invited_reviewers_hear_the_recording(review_study, expert, client, command, tmp_path):
    study = review_study(raters_per_item=2)
    (tmp_path / "appel-0.wav").write_bytes(sound := b"RIFF\x24\0\0\0WAVEfmt " + bytes(64))
    command("import", tmp_path / "appel-0.wav", "--corpus", "calls")
    doctor = expert(study)
    url = re.search(r'id="recording" src="([^"]+)"', doctor.page.source)[1]
    assert doctor.client.get(url).getvalue() == sound
    assert client.get(url).status_code == 403
    page = client.post(crowd.open_link(study, address="").url, {"participant": "p"}, follow=True)
    assert 'id="recording"' not in page.text
    assert client.get(f"{doctor.url}{Assignment.objects.latest('id').id}/audio").status_code == 404


def test_the_dashboard_counts_by_system_and_section(review_study, expert, owner, command):
    study = review_study(2, raters_per_item=2)
    strict, lenient = expert(study), expert(study)
    for _ in range(2):
        strict.sign("corrected", CORRECTION)
    lenient.sign("approved")
    lenient.sign("corrected", CORRECTION)
    review = json.loads(command("study", "report", study.name, "--json"))["review"]
    own, sections = review["systems"]["kestrel"], {s["key"]: s for s in review["systems"]["kestrel"]["sections"]}
    rates = [own[key]["value"] for key in ("approved", "approved_unchanged", "with_major_fault", "faults_per_report")]
    assert rates == [1, 0.25, 0.75, 2.25]
    assert own["faults"]["wrong"] == sections["patient"]["faults"]["wrong"] == {"minor": 0, "major": 3}
    assert (sections["history"]["faults"]["omitted"]["major"], sections["illness"]["missing"]) == (3, 4)
    assert sections["patient"]["edited"] == pytest.approx(3 * 7 / (4 * 10))
    assert review["agreement"]["decision"]["exact_agreement"]["value"] == 0.5
    assert review["agreement"]["sentences"]["exact_agreement"]["value"] == pytest.approx(20 / 22)
    assert (review["hints"]["faults"], review["hints"]["hinted"]) == (9, 9)
    assert "kestrel, by section" in owner.get(study.get_absolute_url()).text
    assert owner.get(f"/studies/{study.id}/export/report.zip").getvalue().startswith(b"PK")
    marks = list(csv.DictReader(io.StringIO(command("study", "reviews", study.name, "--csv").lstrip("\ufeff"))))
    assert (len(marks), marks[0]["rater"], marks[0]["quote"]) == (9, "R1", "58")
    exclusion.exclude(strict.rater, "A trial run")
    assert results.report(study)["review"]["reviews"] == 2


def test_the_training_set_prefers_corrections_and_leaves_out_rejections_and_tests(review_study, expert, command):
    records = reports.lines(4)
    records[3]["split"] = "Test"
    study = review_study(records=records, raters_per_item=2)
    for verdicts in (["corrected", "rejected", "approved", "approved"], ["approved"] * 4):
        doctor = expert(study)
        while doctor.page.has_item:
            verdict = verdicts[doctor.page.text.count("merci") - 1]
            doctor.sign(verdict, CORRECTION if verdict == "corrected" else None, comment="Vu")
    lines = [json.loads(line) for line in command("study", "training", study.name).splitlines()]
    assert [(line["id"], "85 ans" in line["summaries"]["reviewed"]) for line in lines] == [
        ("appel-0", True),
        ("appel-2", False),
    ]
    stored = [json.loads(command("study", "training", study.name, "--store", "--json")) for _ in range(2)]
    assert stored == [{"examples": 2, "approved": 1, "corrected": 1, "held_out": 1, "system": "reviewed"}] * 2
    assert [each.parent.text for each in study.corpus.systems.get(name="reviewed").summaries.all()] == [REPORT] * 2


def test_any_two_versions_can_be_compared_by_those_who_may_read_them(review_study, expert, owner, outsider):
    expert(study := review_study(), names=["Dr Exemple"]).sign("corrected", CORRECTION)
    url = f"/dialogues/{study.corpus.documents.get().id}/compare/"
    assert "<ins>- Allergie au Doliprane.</ins>" in owner.get(url).text
    page = outsider.get(f"{url}?after=review-{Review.objects.get().id}").text
    assert "<del>58</del> <ins>85</ins>" in page
    assert "Exemple" not in page
    assert "<ins>- Allergie" not in page


def test_a_review_can_be_done_through_the_api(review_study, expert, api):
    study = review_study()
    own, route = api.acting_as(expert(study).secret), f"studies/{study.id}/rate/"
    shown = own.get(route).json()
    assignment = shown["item"]["assignment"]
    assert shown["review"]["sections"][2]["sentences"][0]["text"] == "Homme de 58 ans."
    assert own.post(f"{route}draft/", assignment=assignment, work={"marks": [{"kind": "odd"}]}).status_code == 422
    assert own.post(f"{route}draft/", assignment=assignment, work=CORRECTION).json() == {"revision": 1}
    assert own.post(route, assignment=assignment, answers={"decision": "corrected"}).json()["item"] is None
    [signed] = api.get(f"studies/{study.id}/reviews/").json()["results"]
    assert [mark["quote"] for mark in signed["marks"]][:1] == ["58"]


def test_a_template_of_ones_own_is_kept_with_the_study(load, command, expert, tmp_path):
    load([{"dialogue": reports.CALL, "summaries": {"m": "Bilan : rien.\nSuite : rappel."}}])
    sections = "".join(f'[[sections]]\nkey = "{key}"\ntitle = "{key.title()}"\n' for key in ("bilan", "avis", "suite"))
    (tmp_path / "own.toml").write_text(f'name = "own"\ntitle = "Fiche"\n{sections}')
    options = ("--corpus", "calls", "--protocol", "review", "--systems", "m", "--template")
    assert json.loads(command("study", "create", "s", *options, tmp_path / "own.toml", "--json"))["seats"] == 1
    command("study", "change", "s", "--no-hints")
    text = expert(studies.study_named("s")).page.text
    assert re.search("Bilan rien.*Avis Missing from the report.*Suite rappel", text)
    with pytest.raises(UserError, match="dispatch, soap, free"):
        command("study", "create", "t", *options, "sbar")


def test_the_form_makes_a_review_whose_preview_stores_nothing(load, owner):
    corpus = load(reports.lines()).corpus
    form = {"name": "s", "corpus": corpus.id, "count": 1, "days": 30, "raters_per_item": 4, "reviewers": 2}
    owner.post(
        "/studies/new/", form | {"protocol": "review", "systems": "kestrel", "criteria": "fluency", "hints": "on"}
    )
    study = studies.study_named("s")
    assert (study.seats, study.definition["phases"][0]["template"]["name"]) == (2, "dispatch")
    assert "Possibly omitted" in owner.get(f"/studies/{study.id}/preview/1/").text
    assert "End of the preview" in owner.post(f"/studies/{study.id}/preview/1/", follow=True).text
    assert not Worksheet.objects.exists()
    owner.post(
        f"/studies/{study.id}/design/phases/1/", {"protocol": "likert", "systems": "kestrel", "raters_per_item": 1}
    )
    assert not studies.study_named("s").is_review


def test_users_text_stays_text_in_a_review(review_study, expert, owner):
    markup = "</script><img src=x onerror=alert(1)>"
    study = review_study(records=[{"id": markup, "dialogue": f"A: {markup}", "summaries": {"kestrel": markup}}])
    doctor = expert(study, names=[markup])
    pages = [doctor.page.source]
    doctor.sign(
        "corrected", {"edits": {0: f"=1+1 {markup}"}, "marks": [{"kind": "omitted", "turn": 0}]}, comment=markup
    )
    urls = ["reviews/", f"reviews/{Review.objects.get().assignment_id}/", ""]
    pages += [owner.get(f"/studies/{study.id}/{url}").text for url in urls]
    pages.append(owner.get(f"/dialogues/{study.corpus.documents.get().id}/compare/").text)
    assert all("&lt;" in page and "<img src=x" not in page for page in pages)
