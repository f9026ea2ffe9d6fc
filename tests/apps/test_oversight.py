"""The dashboard, exclusions and adjudication."""

import json
import random
import re

import pytest

from apps.annotation import disagreements, exclusion, exports, monitoring, results
from apps.annotation.models import Adjudication, Assignment
from apps.annotation.studies import set_closed
from secondread.errors import UserError
from tests.pages import Page


def always(rater, side):
    while rater.page.has_item:
        rater.post(preference=side)
    return rater


def preference(study):
    return results.report(study)["questions"]["preference"]


def test_the_dashboard_shows_who_always_picks_one_side(make_study, visitor, owner, command):
    study = make_study(items=60, raters_per_item=5, name="s")
    for _ in range(3):
        visitor(study).finish()
    always(visitor(study, names=["Lazy"]), "A")
    board = monitoring.dashboard(study)
    careful, lazy = board["raters"][0], board["raters"][-1]
    assert (board["phases"][0]["items_by_ratings"], board["pace"]["ratings_left"]) == ({4: 60}, 60)
    assert (lazy["first_shown"]["value"], lazy["first_shown"]["expected"], lazy["pseudonym"]) == (1, 0.5, "R4")
    assert lazy["agreement"]["exact"] == pytest.approx(careful["agreement"]["exact"] * 3 - 2)
    assert lazy["agreement"]["beyond_chance"] < careful["agreement"]["beyond_chance"]
    assert "favours summary A" in lazy["flags"]
    assert "avours summary A" in owner.get(f"/studies/{study.id}/dashboard/").text
    assert "favours summary A" in command("study", "dashboard", "s")


def test_an_exclusion_needs_a_reason_requeues_and_shows_in_the_report(study, visitor, owner):
    visitor(study).finish()
    careless = always(visitor(study), "tie")
    assert not visitor(study).page.has_item
    url = f"/studies/{study.id}/people/{careless.rater.id}/exclude/"
    assert "Give a reason" in owner.post(url, {"reason": " "}, follow=True).text
    assert "6 items went back to the queue" in owner.post(url, {"reason": "Only ties."}, follow=True).text
    assert "Your part in this study has ended." in careless.get().text
    visitor(study).finish()
    report = results.report(study)
    assert (report["study"]["rated"], preference(study)["fleiss_kappa"]["value"]) == (12, 1)
    assert report["exclusions"] == [{"rater": "R2", "reason": "Only ties.", "items": 6}]
    assert "We excluded 1 further person, who had rated 6 items (Only ties)." in report["methods"]
    assert {row.rater for row in exports.rating_rows(study)} == {"R1", "R3"}
    assert {row.status for row in exports.rating_rows(study, everything=True) if row.rater == "R2"} == {"excluded"}


def test_undoing_an_exclusion_restores_every_rating_and_asks_for_no_more(make_study, visitor):
    study = make_study(raters_per_item=1)
    first = always(visitor(study), "tie")
    exclusion.exclude(first.rater, "a mistake")
    second = visitor(study)
    second.post(preference="A")
    exclusion.restore(first.rater)
    assert not second.post(preference="A").has_item
    assert (preference(study)["ratings"], results.report(study)["exclusions"]) == (8, [])
    first.get(first.get().link("back"))
    assert first.post(preference="A").status == 200
    exclusion.exclude(second.rater, "another")
    assert not study.items.filter(free_seats__gt=0).exists()
    assert Assignment.objects.filter(rater=first.rater, seat=0).count() == 6
    with pytest.raises(UserError, match="is not excluded"):
        exclusion.restore(first.rater)


@pytest.fixture
def disputed(make_study, visitor):
    """Two raters agree on all items but 0 and 1."""
    study = make_study(items=4, name="s")
    visitor(study, names=["Maya"]).finish()
    second = visitor(study, names=["Noor"])
    while second.page.has_item:
        second.post(preference={0: second.page.poor_side, 1: "tie"}.get(second.page.number, second.page.good_side))
    return study


def test_adjudication_hides_names_and_leaves_the_independent_answers_alone(disputed, visitor):
    before, judge = preference(disputed), visitor(disputed, role="adjudicator")
    judge.url = f"/studies/{disputed.id}/adjudicate/"
    seen = [judge.page.source, judge.get().source]
    assert (judge.page.number, "Summary A ×1 Summary B ×1" in judge.page.text) == (0, True)
    seen.append(judge.post(preference=judge.page.poor_side, comment="Closer.").source)
    assert judge.page.number == 1
    assert "Nothing is left to settle" in judge.post(preference="tie").text
    assert not re.search(r"Maya|Noor|\bR1\b|kestrel|osprey|call-", " ".join(seen))
    after = preference(disputed)
    settled = after.pop("adjudication")
    assert after == before
    assert [rate["ratings"] for rate in settled["preference"].values()] == [2, 4, 2]
    rows = json.loads("".join(exports.study_file(disputed, "adjudications.json")))
    assert [(r["item"], r["value"], r["adjudicator"]) for r in rows] == [
        ("call-0", "osprey", "J1"),
        ("call-1", "tie", "J1"),
    ]


def test_an_adjudication_lapses_with_its_dispute(disputed, api):
    url = f"studies/{disputed.id}/adjudicate/"
    api.post(url, assignment=api.get(url).json()["item"]["assignment"], answers={"preference": "tie"})
    exclusion.exclude(disputed.raters.get(name="Noor"), "careless")
    assert (results.report(disputed)["adjudicated"], "adjudication" in preference(disputed)) == (0, False)
    exclusion.restore(disputed.raters.get(name="Noor"))
    assert results.report(disputed)["adjudicated"] == 1


def test_two_adjudicators_do_not_overwrite_each_other_unseen(disputed, owner, api):
    url = f"studies/{disputed.id}/adjudicate/"
    page = Page(owner.get(f"/{url}").text, 200)
    item = api.get(url).json()["item"]["assignment"]
    assert api.post(url, assignment=item, answers={"preference": "tie"}).status_code == 200
    stale = owner.post(f"/{url}", page.fields | {"preference": "A"})
    assert (stale.status_code, Adjudication.objects.count()) == (409, 1)
    owner.post(f"/{url}", Page(stale.text, 409).fields | {"preference": "A"})
    assert (api.get(f"{url}{item}/").json()["chosen"], Adjudication.objects.count()) == ({"preference": "A"}, 2)


def test_an_item_is_adjudicated_only_once_its_ratings_are_in(make_study, visitor, api, command):
    study = make_study(items=1, raters_per_item=3, name="s")
    visitor(study).finish()
    always(visitor(study), "tie")
    item = study.items.get().id
    assert api.get(f"studies/{study.id}/disputes/").json()["count"] == 0
    assert api.get(f"studies/{study.id}/adjudicate/{item}/").status_code == 404
    set_closed(study, True)
    assert "tie ×1" in command("study", "adjudicate", "s")
    command("study", "adjudicate", "s", "--item", item, "--answer", "preference=tie")
    assert "settled" in command("study", "disputes", "s")


def test_disputes_follow_every_change_in_the_answers(make_study, visitor, api):
    def disputed():
        return [each["disagreement"] for each in api.get(f"studies/{study.id}/disputes/").json()["results"]]

    study = make_study(items=1, raters_per_item=3)
    first, second = visitor(study), visitor(study)
    shown = second.page
    first.finish(), second.finish()
    assert disputed() == []
    third = always(visitor(study), "tie")
    assert disputed() == [pytest.approx(1 / 3)]
    second.post(shown, preference=shown.poor_side, version=1)
    assert disputed() == [pytest.approx(2 / 3)]
    set_closed(study, True)
    exclusion.exclude(third.rater, "Too quick")
    assert disputed() == [1]
    exclusion.restore(third.rater)
    assert disputed() == [pytest.approx(2 / 3)]


def test_disputes_that_are_kept_up_to_date_equal_those_worked_out_afresh(make_study, visitor, monkeypatch):
    study, dice, read = make_study(items=8, raters_per_item=3), random.Random(1), []
    raters, tallies = [visitor(study) for _ in range(3)], disagreements._tallies
    monkeypatch.setattr(disagreements, "_tallies", lambda *given: read.append(len(given[1])) or tallies(*given))
    while waiting := [rater for rater in raters if rater.page.has_item]:
        rater = dice.choice(waiting)
        shown = rater.page
        for version in range(dice.randint(1, 2)):
            assert rater.post(shown, preference=dice.choice(["A", "B", "tie"]), version=version).status == 200
            kept = disagreements.in_ratings(study)
            assert kept == disagreements._Kept(frozenset()).up_to_date(study)
    assert len(kept) > 4 and read.count(1) >= 23
