"""An audit's results, its checkers' evaluation and the error analysis. `tests/audited.py` holds the answers."""

import csv
import io
import json
import re
from urllib.parse import urljoin
from xml.etree import ElementTree

import openpyxl
import pytest

from apps.annotation import results
from apps.annotation.checklist import labels
from apps.annotation.checklist.models import Exposure
from apps.annotation.models import Study
from apps.consort.results import checkers, error_analysis, report
from apps.consort.results.audit import Audit
from apps.core.accounts import ensure_account
from secondread.errors import UserError
from secondread.formats.bibliography import read_labelled
from secondread.formats.source import Source
from tests import audited


@pytest.fixture
def audit():
    return audited.audit()


def at(study, ending=""):
    return f"/studies/{study.id}/results/{ending}"


def documents(study):
    return list(study.items.order_by("document").values_list("document", flat=True))


def counts(found, code):
    return {state: n for state, n in found["criteria"][code]["counts"].items() if n}


def scored(study, against=""):
    return checkers.Truth(Audit(study), against).document()


def test_final_answers_leave_out_what_is_disputed_unfinished_or_inapplicable(audit):
    found = report.report(audit)
    assert found["source"] == {"checker": None}
    progress = {"total": 6, "finished": 3, "disputed": 1, "pending": 2, "exposed": 0, "without_abstract": 1}
    assert found["abstracts"] == progress
    assert counts(found, "2") == {"yes": 1, "no": 2, "disputed": 1, "pending": 2}
    assert counts(found, "3") == {"yes": 1, "no": 2, "not_applicable": 1, "pending": 2}
    assert found["criteria"]["2"]["adherence"]["value"] == pytest.approx(1 / 3)
    assert (found["score"]["mean"]["value"], found["score"]["partial"]) == (0.5, 1)
    assert [(each["name"], each["abstracts"]) for each in found["journals"]] == [("The Lancet", 3), ("BMJ", 1)]
    assert [(each["name"], each["score"]["value"]) for each in found["years"]] == [("2020", 0.5), ("2021", 0.5)]
    agreement = {code: own["exact_agreement"]["value"] for code, own in found["agreement"]["criteria"].items()}
    assert agreement == {"1": 1, "2": 0.5, "3": 1}


def test_a_checker_is_the_source_until_there_are_final_answers(owner):
    study = audited.audit(reviewed=False)
    assert counts(report.report(study), "2") == {"yes": 3, "no": 2, "undecided": 1}
    page = owner.get(at(study)).text
    assert "According to the checker “talker”" in page and "no abstract has two reviewers’ answers" in page
    assert "no abstract has a final answer" in owner.get(at(study, "checkers/")).text
    assert "no labels to export" in owner.get(at(study, "export/labels.jsonl"), follow=True).text
    audited.add_reviews(study)
    assert "According to the reviewers" in owner.get(at(study)).text
    assert report.report(study, source="Talker")["criteria"]["2"]["adherence"]["value"] == 0.6
    with pytest.raises(UserError, match="There are: talker"):
        report.report(study, source="nobody")


def test_the_map_sorts_with_blanks_last_and_survives_a_bad_address(audit, api, owner):
    def order(sort):
        return "".join(row["id"][1] for row in api.get(at(audit, f"abstracts/?sort={sort}")[1:]).json()["results"])

    assert [order(sort) for sort in ("score", "-score", "criterion:2")] == ["213045", "013245", "132045"]
    assert api.get(at(audit, "abstracts/?sort=colour")[1:]).status_code == 400
    page = owner.get(at(audit, "abstracts/?sort=colour&source=0&page=9")).text
    assert "Sort by title" in page and 'aria-label="In dispute"' in page and "&lt;b&gt;Café" in page
    assert owner.get(at(audit, f"abstracts/{audit.corpus.documents.last().id}/")).status_code == 404


def test_an_abstracts_page_has_everyones_answers_under_pseudonyms(audit, api, visitor):
    address = at(audit, f"abstracts/{documents(audit)[3]}/")
    found = api.get(address[1:]).json()
    assert found["answers"] == {"1": "yes", "2": "no", "3": "no"}
    assert {name: own["2"] for name, own in found["reviewers"].items()} == {"R1": "yes", "R2": "no"}
    assert found["checkers"][0]["criteria"][1]["evidence"] == ["Pain fell."]
    page = visitor(audit, role="analyst").client.get(address).text
    assert ">Pain fell.</mark>" in page and ">R2</th>" in page


def test_an_owner_sees_nothing_of_an_abstract_that_they_could_review_until_they_ask(audit, owner, visitor):
    address, hidden = at(audit, f"abstracts/{documents(audit)[4]}/"), "Hidden until you have reviewed it"
    assert not re.search(r"never written|<mark|\bR1\b", owner.get(address).text)
    assert owner.get(at(audit, "?source=talker")).text.count(hidden) == 2
    assert hidden not in visitor(audit, role="analyst").client.get(at(audit, "?source=talker")).text
    assert "never written" in owner.post(at(audit, "reveal/"), {"back": address}, follow=True).text
    assert owner.post(at(audit, "reveal/"), {"hide": "1", "back": "//elsewhere.invalid/"}).url == at(audit)
    assert "never written" not in owner.get(address).text


def test_verdicts_that_an_owner_sees_after_reviewing_go_on_record(api, owner):
    study = audited.audit(reviewed=False)
    shown = api.get(f"studies/{study.id}/rate/").json()["item"]
    document = study.items.get(assignments=shown["assignment"]).document_id
    assert "never written" not in owner.get(at(study, f"abstracts/{document}/")).text
    answers = dict.fromkeys(audited.CODES, "yes")
    api.post(f"studies/{study.id}/rate/", assignment=shown["assignment"], version=0, answers=answers)
    assert not Exposure.objects.exists()
    assert "never written" in owner.get(at(study, f"abstracts/{document}/")).text
    assert Exposure.objects.get().before == "yyy"


def test_reviews_given_after_revealing_the_answers_are_recorded_as_assisted(api, owner):
    study = audited.audit(reviewed=False)
    route, answers = f"studies/{study.id}/rate/", dict.fromkeys(audited.CODES, "yes")
    for step in range(3):
        shown = api.get(route).json()["item"]
        if step == 1:  # With an abstract already open.
            owner.post(at(study, "reveal/"))
            owner.post(at(study, "reveal/"), {"hide": "1"})
        api.post(route, assignment=shown["assignment"], version=0, answers=answers)
    assert len(labels.exposed(study)) == 2
    assert "The exceptions are 2 reviews" in results.report(study)["methods"]


@pytest.mark.parametrize(
    ("route", "assisted"),
    [("abstracts/", True), ("export/matrix.csv", True), ("../export/ratings.csv", True), ("export/report.txt", False)],
)
def test_an_owner_in_mid_review_who_fetches_the_answers_is_recorded_as_assisted(api, route, assisted):
    study = audited.audit(reviewed=False)
    api.get(f"studies/{study.id}/rate/")
    assert api.get(urljoin(at(study), route)[1:]).status_code == 200
    assert Exposure.objects.exists() == assisted


def test_an_abstract_that_an_owner_skipped_stays_hidden_as_they_can_go_back_to_it(api, owner):
    study = audited.audit(reviewed=False)
    shown = api.get(f"studies/{study.id}/rate/").json()["item"]
    study.items.get(assignments=shown["assignment"]).assignments.filter(rater__role="owner").update(state="skipped")
    document = study.items.get(assignments=shown["assignment"]).document_id
    assert "never written" not in owner.get(at(study, f"abstracts/{document}/")).text


def test_only_readers_see_results_and_only_owners_start_an_analysis(audit, outsider, visitor, study, owner):
    reviewer, analyst = visitor(audit), visitor(audit, role="analyst")
    endings = ("", "abstracts/", f"abstracts/{documents(audit)[0]}/", "checkers/", "export/matrix.csv")
    assert {client.get(at(audit, e)).status_code for client in (outsider, reviewer.client) for e in endings} == {403}
    checker = audit.raters.get(name="talker")
    assert analyst.client.post(at(audit, f"checkers/{checker.id}/error-analysis/")).status_code == 403
    assert {owner.get(at(study, ending)).status_code for ending in endings} == {404}


def test_every_file_opens_and_keeps_text_as_text(audit, owner):
    files = {name: owner.get(at(audit, f"export/{name}")).getvalue() for name in report.FILES}
    matrix, answers, estimates = (
        list(csv.DictReader(io.StringIO(files[f"{name}.csv"].decode()))) for name in ("matrix", "answers", "report")
    )
    assert (matrix[0]["title"], matrix[0]["source"], matrix[2]["2"]) == (f"'{audited.TITLE}", "reviewers", "disputed")
    assert [
        (r["source"], r["by"], r["answer"], r["evidence"]) for r in answers if r["id"] + r["criterion"] == "t32"
    ] == [
        ("final", "", "no", ""),
        ("reviewer", "R1", "yes", ""),
        ("reviewer", "R2", "no", ""),
        ("checker", "talker", "yes", "Pain fell."),
    ]
    assert (estimates[0]["statistic"], estimates[0]["value"]) == ("adherence", "0.75")
    title = openpyxl.load_workbook(io.BytesIO(files["report.xlsx"]))["Matrix"]["F2"]
    assert (title.value, title.data_type) == (audited.TITLE, "s")
    assert len(json.loads(files["report.json"])["matrix"]) == 6
    assert "Reviewers’ final answers" in "".join(ElementTree.fromstring(files["adherence.svg"]).itertext())
    assert rb"1 Item 1 & 75\% & 30\% to 95\% & 4" in files["report.tex"]
    again = read_labelled(Source("labels.jsonl", files["labels.jsonl"]))
    assert [(each.abstract, each.answers) for each in again] == [
        (e.abstract, e.answers) for e in labels.labelled(audit)
    ]


def test_a_checker_is_scored_only_where_that_is_fair(audit, monkeypatch, owner):
    first, second, *_others = documents(audit)
    audited.add_checker(audit, "second", ["yyn", "ynn"])
    talker, other = scored(audit)["checkers"]
    assert (talker["evaluation"]["pairs"], talker["evaluation"]["accuracy"]) == (10, 0.6)
    assert talker["evaluation"]["criteria"]["1"]["experts_kappa"] == 1
    assert (other["left_out"]["unchecked"], other["beside_first"]["before"], other["beside_first"]["after"]) == (
        2,
        0.8,
        1,
    )

    monkeypatch.setattr(checkers, "learnt_from", lambda checker: {first})
    monkeypatch.setattr(labels, "exposed", lambda study, only: {second})
    talker, other = scored(audit)["checkers"]
    assert (talker["left_out"], talker["inflated"]) == ({"unchecked": 0, "learnt": 1, "exposed": 1}, False)
    assert (talker["evaluation"]["pairs"], other["evaluation"]["pairs"], other["inflated"]) == (5, 2, True)
    assert "which inflates" in owner.get(at(audit, f"checkers/?checker={other['id']}")).text


def test_a_corpuss_own_labels_come_first_and_are_not_mixed_with_the_reviewers():
    study = audited.audit(labels=[{"1": False, "other": True}, {"other": True}])
    found = scored(study)
    assert (found["against"], found["available"], found["labelled"]) == ("imported", ["imported", "reviewers"], 1)
    assert [scored(study, key)["checkers"][0]["evaluation"]["accuracy"] for key in checkers.TRUTHS] == [0, 0.6]


def test_the_error_analysis_is_two_studies_whose_grades_come_back_by_sample(audit, owner, visitor):
    checker = audit.raters.get(name="talker")
    address = at(audit, f"checkers/{checker.id}/error-analysis/")
    assert "whole number" in owner.post(address, {"seed": "-1"}, follow=True).text
    owner.post(address, {"seed": "7"})
    assert "False negatives: only 1 to draw from" in owner.post(address, {"seed": "7"}, follow=True).text
    right, wrong = Study.objects.filter(corpus__kind="explanations").order_by("id")
    assert error_analysis.outcome(right)["cases"] == {"true_positive": 4, "true_negative": 2}

    grader = visitor(wrong)
    while grader.page.has_item:
        [shown] = grader.page.summaries
        assert "“never written”" in shown and "false_" not in grader.client.get(grader.url).text
        grader.post(question="3", abstract="1" if "Answer: Yes" in shown else "2", answer="3")
    assert error_analysis.outcome(wrong)["questions"]["abstract"] == {
        "false_positive": {"No": 3, "Partly": 0, "Yes": 0},
        "false_negative": {"No": 0, "Partly": 1, "Yes": 0},
    }
    assert "3 (100%)" in owner.get(at(audit, "checkers/")).text
    assert "one abstract at a time" in results.report(wrong)["methods"]
    assert error_analysis.outcomes(checker, ensure_account("outsider")) == []
    with pytest.raises(UserError, match="Another researcher"):
        error_analysis.create(audit, checker, owner=ensure_account("outsider"), seed=7)


def test_the_draw_follows_its_seed_and_needs_explanations(audit, monkeypatch):
    monkeypatch.setattr(error_analysis, "SAMPLE", 1)
    checker, twin = audit.raters.get(name="talker"), audited.add_checker(audit, "twin", [m[2] for m in audited.MARKS])

    def drawn(checker, seed):
        corpus = error_analysis.create(audit, checker, owner=None, seed=seed)[0].corpus
        return list(corpus.documents.values_list("extra__sample", "external_id"))

    assert drawn(checker, 1) == drawn(twin, 1) != drawn(checker, 2)
    assert sorted(sample for sample, _id in drawn(checker, 1)) == sorted(error_analysis.SAMPLES)
    with pytest.raises(UserError, match="explained no verdict"):
        drawn(audited.add_checker(audit, "mute", ["???"]), 1)
