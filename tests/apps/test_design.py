"""Phases, practice, checks, consent, the open link, the preview, and saved definitions."""

import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from apps.annotation import crowd, exclusion, exports, monitoring, people, results
from apps.annotation.models import Assignment, Study
from apps.annotation.studies import create_study
from secondread.errors import UserError
from tests import samples
from tests.pages import Page

PRACTICE = {
    "dialogue": "Doctor: Any allergies?\nPatient: Penicillin.",
    "summaries": ["No allergies.", "Allergic to penicillin."],
    "answers": {"preference": "B"},
    "feedback": "A drops the allergy.",
}
PAIRWISE = {"protocol": "pairwise", "systems": ["a", "b"], "raters_per_item": 1}
LIKERT = {"protocol": "likert", "systems": ["a"], "criteria": ["fluency"], "instructions": "Now score each."}


@pytest.fixture
def phased(load):
    def phased(*phases, **settings):
        return create_study(name="s", corpus=load(samples.graded(3)).corpus.name, phases=list(phases), **settings)

    return phased


def test_the_same_rater_goes_through_the_phases_in_order(phased, visitor):
    study = phased(PAIRWISE, LIKERT | {"raters_per_item": 1})
    rater = visitor(study).prefer_the_best()
    assert "Now score each." in rater.page.text
    assert rater.page.fields["go"]
    rater.post()
    while rater.page.has_item:
        rater.post(fluency="4")
    assert [(row.rater, row.question) for row in exports.rating_rows(study)] == (
        [("R1", "preference")] * 3 + [("R1", "fluency")] * 3
    )
    assert "You have been through every item." in rater.page.text


def test_a_seat_freed_in_an_earlier_phase_is_offered_last(phased, visitor):
    study = phased(PAIRWISE, LIKERT)
    leaver, stayer = visitor(study).prefer_the_best(items=1), visitor(study)
    people.revoke(leaver.rater)
    stayer.prefer_the_best().post()
    exclusion.exclude(leaver.rater, "left")
    for _ in range(3):
        stayer.post(fluency="4")
    assert len(stayer.page.summaries) == 2


def test_someone_who_starts_in_a_later_phase_gets_its_instructions(phased, visitor):
    study = phased(PAIRWISE, LIKERT)
    visitor(study).prefer_the_best()
    late = visitor(study)
    assert ("Now score each." in late.page.text, late.page.has_item, late.post().has_item) == (True, False, True)
    assert "No person reached this phase." in results.report(study)["methods"]


def test_a_written_check_shows_a_note_section_as_the_items_do(make_study, visitor):
    rater = visitor(make_study(records=[line | {"label": "ALLERGY"} for line in samples.lines(1)], checks=[PRACTICE]))
    assert "Penicillin" in rater.post(preference="A").text
    assert "section of a clinical note: allergies" in rater.page.text


def test_two_phases_of_one_protocol_get_distinct_questions(phased):
    study = phased(PAIRWISE, PAIRWISE | {"systems": ["b", "c"], "practice": [PRACTICE]})
    assert list(results.report(study)["questions"]) == ["preference", "preference-2"]


def test_practice_gives_feedback_once_and_counts_nowhere(phased, visitor):
    study = phased(PAIRWISE | {"practice": [PRACTICE]})
    rater = visitor(study)
    shown = rater.page
    assert "drops the allergy" not in shown.source
    assert rater.post(skip="1").status == 422
    feedback = rater.post(shown, preference="A")
    assert "you answered Summary A , and we expected Summary B . A drops the allergy." in feedback.text
    assert "Not quite" in rater.post(shown, preference="B", version="1").text
    assert rater.post().summaries[0].startswith("Grade")
    assert (list(exports.rating_rows(study)), study.items.get(use="practice").free_seats) == ([], 0)
    assert monitoring.dashboard(study)["raters"][0]["practice"] == {"given": 1, "failed": 1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"summaries": ["One."]}, "Practice item 1 of phase 1 needs 2 summaries"),
        ({"answers": {"fluency": "A"}}, 'answers to some of preference, and "fluency"'),
        ({"answers": {"preference": "C"}}, "a right answer that nobody could give"),
        ({"answer": "A"}, "practice 1 answer: is not a setting"),
    ],
)
def test_practice_that_cannot_work_is_refused(phased, change, message):
    with pytest.raises(UserError, match=re.compile(message, re.IGNORECASE)):
        phased(PAIRWISE | {"practice": [PRACTICE | change]})
    assert not Study.objects.exists()


@pytest.mark.parametrize("protocol", ["pairwise", "likert", "ranking", "best"])
def test_checks_look_like_items_and_catch_who_does_not_read(graded_study, visitor, api, protocol):
    study = graded_study(protocol, 4, "ab", criteria=["fluency"], instructed_checks=2)
    for reads in (True, False):
        rater, url = api.acting_as(visitor(study).secret), f"studies/{study.id}/rate/"
        step, counts = rater.get(url).json(), []
        while item := step["item"]:
            told = [re.search(r"attention check: .*? it, (?:answer (\d))?", text) for text in item["summaries"]]
            first = bool(told[0]) == reads
            answer = {"likert": told[0][1] if told[0] and reads else "5", "ranking": [1, 2] if first else [2, 1]}
            assert (step["practice"], step.get("feedback")) == (False, None)
            step = rater.post(
                url, assignment=item["assignment"], answers={"fluency": answer.get(protocol, "AB"[not first])}
            ).json()
            counts.append(step["progress"]["rated"])
        assert counts == list(range(1, study.item_count + 3))
    rows = monitoring.dashboard(study)["raters"]
    assert [(row["checks"], row["flags"]) for row in rows] == [
        ({"given": 2, "failed": 0}, []),
        ({"given": 2, "failed": 2}, ["failed 2 checks"]),
    ]
    report = results.report(study)
    assert (report["questions"]["fluency"]["dialogues"], report["checks"]) == (4, {"given": 4, "failed": 2})
    assert {row.status for row in exports.rating_rows(study, everything=True)} == {"counted", "check"}


def test_nobody_sees_an_item_before_consenting(phased, api):
    study = phased(PAIRWISE, consent="Your answers will be published.")
    [link] = people.invite(study, address="", count=1)
    browser, script = Client(), api.acting_as(link.url.split("/")[-2])
    assert "Your answers will be published." in browser.get(link.url).text
    assert "You have not joined" in browser.post(link.url, {"decline": "1"}).text
    step = script.get(f"studies/{study.id}/rate/").json()
    assert (step["item"], step["consent"], Assignment.objects.count()) == (None, "Your answers will be published.", 0)
    assert script.post(f"studies/{study.id}/consent/").json()["item"]
    assert study.raters.get().consented_at


def test_an_owner_who_rates_consents_too(make_study, owner):
    url = f"/studies/{make_study(consent='Agree?').id}/rate/"
    page = Page(owner.get(url).text, 200)
    assert ("Agree?" in page.text, page.has_item) == (True, False)
    assert Page(owner.post(url, page.fields).text, 200).has_item


class Participant:
    def __init__(self, url, study, participant=None):
        self.client, self.url = Client(), f"/studies/{study.id}/rate/"
        self.response = self.client.post(url, {"participant": participant} if participant else {}, follow=True)
        self.page = Page(self.response.text, self.response.status_code)

    def rate(self, **fields):
        self.page = Page(self.client.post(self.url, self.page.fields | {"preference": "A"} | fields).text, 200)
        return self.page


def test_the_open_link_gives_each_participant_a_share_then_the_code(make_study):
    study = make_study(items_per_rater=2)
    url = crowd.open_link(study, address="", code="C0DE", participants=2).url
    assert 'value="p-1"' in Client().get(f"{url}?PROLIFIC_PID=p-1").text
    assert Participant(f"{url}?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}", study).response.status_code == 422
    first = Participant(f"{url}?workerId=p-1", study)
    assert "C0DE" not in first.page.source + first.rate().source
    assert "You have done your share of the items." in first.rate().text
    assert "C0DE" in first.page.text
    assert Participant(url, study, "p-2").page.has_item
    assert "has all the participants it needs" in Participant(url, study, "p-3").page.text
    crowd.close_link(study)
    assert Participant(url, study, "p-1").response.status_code == 410
    assert "p-1" not in "".join(exports.study_file(study, "ratings.csv"))


def test_no_code_for_skipping_and_no_entry_to_a_full_study(make_study):
    study = make_study(items=3, raters_per_item=1)
    url = crowd.open_link(study, address="", code="C0DE").url
    skipper = Participant(url, study, "skipper")
    skipper.rate(skip="1")
    skipper.rate(skip="1")
    assert ("no completion code" in skipper.rate().text, "C0DE" in skipper.page.source) == (True, False)
    worker = Participant(url, study, "worker")
    worker.rate()
    assert "has all the participants it needs" in Participant(url, study, "late").page.text
    assert "C0DE" in worker.rate().text


def test_a_participant_id_resumes_but_opens_nobodys_answers(make_study, visitor):
    study = make_study()
    invited = visitor(study, names=["Maya"])
    url = crowd.open_link(study, address="").url
    first = Participant(url, study, "maya")
    answered = first.page
    back, waiting = first.rate().link("back"), first.page.fields["assignment"]
    second = Participant(url, study, " MAYA ")
    assert (second.page.fields["assignment"], study.raters.exclude(participant="").get().name) == (
        waiting,
        "maya (crowd)",
    )
    assert (second.client.get(back).status_code, first.client.get(first.url).status_code) == (404, 403)
    assert second.client.post(second.url, answered.fields | {"preference": "B", "version": 1}).status_code == 409
    assert invited.get().has_item


def test_the_preview_walks_through_everything_and_stores_nothing(phased, owner):
    study = phased(PAIRWISE | {"practice": [PRACTICE], "instructed_checks": 1}, LIKERT, consent="Agree?")
    people.add_account(study, owner.get("/").context["user"], role="owner")
    url = f"/studies/{study.id}/preview/"
    assert "Agree?" in owner.get(url).text
    page, seen = Page(owner.post(url, follow=True).text, 200), ""
    while "End of the preview" not in page.text:
        action = re.search(r'<form method="post" id="\w+" action="([^"]+)"', page.source)[1]
        page = Page(owner.post(action, page.fields | {"preference": "B", "fluency": "3"}).text, 200)
        seen += page.text
    assert all(text in seen for text in ("A drops the allergy.", "Raters are not told so", "Now score each."))
    assert (Assignment.objects.count(), study.raters.get().consented_at) == (0, None)


def test_a_saved_definition_makes_the_same_study_again(phased, command, owner, api, tmp_path):
    study = phased(PAIRWISE | {"practice": [PRACTICE]}, LIKERT | {"scale": "Poor,Fair,Good"}, sample=2, consent="Oui ?")
    saved = command("study", "definition", "s")
    (tmp_path / "d.json").write_bytes(saved.replace("\n", "\r\n").encode("utf-16"))
    command("study", "create", "by command", "--definition", tmp_path / "d.json")
    owner.post("/studies/reuse/", {"name": "by page", "definition": SimpleUploadedFile("d.json", saved.encode())})
    api.post("studies/", name="by api", **json.loads(saved))
    made = [(each.definition, list(each.items.values_list("key", "known"))) for each in Study.objects.all()]
    assert made == [made[0]] * 4
    command("study", "create", "wider", "--definition", tmp_path / "d.json", "--sample", 3, "--raters-per-item", 5)
    assert (Study.objects.first().seats, study.seats) == (30, 8)


def test_the_design_changes_in_the_app_until_the_first_rating(graded_study, visitor, owner):
    study = graded_study("pairwise", systems="ab")
    early, url = visitor(study), f"/studies/{study.id}/design/"
    practice = {
        "use": "practice",
        "dialogue": "A: Hello.",
        "summary_A": "x",
        "summary_B": "y",
        "answer_0": ["A", "tie"],
    }
    second = {"protocol": "likert", "systems": ["a"], "raters_per_item": 1, "questions": "harm: Any? | No; Yes"}
    for path, data in [("phases/1/add/", practice), ("phases/2/", second), ("general/", {"sample": 2})]:
        assert owner.post(url + path, data).status_code == 302
    study.refresh_from_db()
    before = study.definition
    shown = owner.get(url + "phases/2/").context["phase"]
    owner.post(url + "phases/2/", {field.name: field.value() for field in shown if field.value() is not None})
    study.refresh_from_db()
    assert (study.definition, study.item_count) == (before, 4)
    assert "harm" in owner.get(url).text
    assert (early.post(preference="A").status, early.page.summaries) == (409, ["x", "y"])
    early.post(preference="A")
    early.post()
    early.post(preference="A")
    assert "its design is fixed" in owner.post(url + "general/", {"sample": 3}).text
    owner.post(url + "phases/2/remove/", {"revision": study.revision})
    assert len(Study.objects.get().definition["phases"]) == 2


def test_the_planner_says_the_same_everywhere(owner, api, command):
    reading = api.get("plan/?preference=0.6&raters_per_item=3").json()["reading"]
    assert reading in owner.get("/studies/plan/").text
    assert command("plan", "--preference", 0.6, "--raters-per-item", 3).strip() == reading
    assert api.get("plan/?preference=60").json() == {"detail": "preference: input should be less than 1."}
