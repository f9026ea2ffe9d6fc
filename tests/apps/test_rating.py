from collections import Counter
from datetime import timedelta

import pytest
from django.db import IntegrityError
from django.db.models import F
from django.utils import timezone

from apps.annotation import exports, people, results, seating
from apps.annotation.models import Answer, Assignment, Revision
from apps.annotation.studies import set_closed
from tests import services

SCORES = {"coherence": "4", "consistency": "5", "fluency": "3", "relevance": "2"}


def values(study):
    return [row.value for row in exports.rating_rows(study)]


def walk_away():
    Assignment.objects.update(shown_at=F("shown_at") - seating.LEASE - timedelta(seconds=1))


def test_raters_in_full_agreement_on_shuffled_sides_get_a_kappa_of_one(make_study, visitor):
    study = make_study(items=30, raters_per_item=4)
    for _ in range(4):
        visitor(study).finish()
    report = results.report(study)["questions"]["preference"]
    rows = list(exports.rating_rows(study))
    assert [report[key]["value"] for key in ("fleiss_kappa", "cohen_kappa", "krippendorff_alpha", "gwet_ac1")] == [
        1
    ] * 4
    assert {(row.value, row.side) for row in rows} == {(v, side) for v in ("kestrel", "osprey") for side in "AB"}
    assert all(row.value == {"A": row.shown_a, "B": row.shown_b}[row.side] for row in rows)


def test_each_rater_has_their_own_order_and_sides(make_study, visitor):
    study = make_study(items=30)
    visitor(study).finish()
    visitor(study).finish()
    first, second = ([row for row in exports.rating_rows(study) if row.rater == f"R{n}"] for n in (1, 2))
    assert [row.item for row in first] != [row.item for row in second]
    assert sorted((row.item, row.side) for row in first) != sorted((row.item, row.side) for row in second)


def test_items_get_exactly_their_number_of_ratings(make_study, visitor):
    study = make_study(items=seating.WINDOW + 15, raters_per_item=2)
    raters = [visitor(study) for _ in range(3)]
    while busy := [rater for rater in raters if rater.page.has_item]:
        for rater in busy:
            rater.post(preference="tie")
    assert Counter(Counter(row.item for row in exports.rating_rows(study)).values()) == {2: study.item_count}
    assert "The other items have all the ratings they need." in visitor(study).page.text


def test_the_database_refuses_a_second_rater_in_one_seat(study, visitor):
    taken = visitor(study).rater.assignments.get()
    other = study.raters.create(name="other")
    with pytest.raises(IntegrityError):
        other.assignments.create(item=taken.item, seat=taken.seat, order=[], shown_at=timezone.now())


def test_abandoned_work_goes_to_someone_else_and_its_rater_is_told(make_study, visitor):
    study = make_study(items=1, raters_per_item=1)
    absent, waiting = visitor(study), visitor(study)
    assert "Others are working on the last item" in waiting.page.text
    walk_away()
    waiting.get()
    waiting.post(preference="tie")
    late = absent.post(preference="A")
    assert (late.status, values(study)) == (409, ["tie"])
    assert "went to someone else" in late.text


def test_a_long_break_costs_nothing_while_there_is_other_work(make_study, visitor):
    study = make_study(items=2, raters_per_item=1)
    absent = visitor(study)
    walk_away()
    visitor(study)
    assert (absent.post(preference="tie").status, values(study)) == (200, ["tie"])


def test_reloading_shows_the_same_item_on_the_same_sides(study, visitor):
    rater = visitor(study)
    assert {tuple(rater.get().notes) for _ in range(8)} == {tuple(rater.page.notes)}


@pytest.mark.parametrize("fluency", ["9", "0", "", "3.5", "A"])
def test_an_answer_off_the_scale_or_empty_is_refused_and_the_form_survives(make_study, visitor, fluency):
    rater = visitor(make_study("likert"))
    shown = rater.page
    page = rater.post(**SCORES | {"fluency": fluency}, comment="half done")
    assert (page.status, page.notes, Answer.objects.count()) == (422, shown.notes, 0)
    assert page.checked == {name: value for name, value in SCORES.items() if name != "fluency"}
    assert "half done" in page.text


@pytest.mark.parametrize("value", ["tie", "na", "kestrel"])
def test_a_forced_choice_takes_only_a_side(make_study, visitor, value):
    rater = visitor(make_study(tie=False))
    assert 'value="tie"' not in rater.page.source
    assert rater.post(preference=value).status == 422


def test_a_double_click_counts_once_and_leads_to_the_same_next_item(study, visitor):
    rater = visitor(study)
    shown = rater.page
    first, second = (rater.post(shown, preference="A") for _ in range(2))
    assert (second.status, second.notes, len(values(study))) == (200, first.notes, 1)
    assert "1 rated" in second.text


def test_a_stale_tab_is_told_and_overwrites_nothing(study, visitor):
    rater = visitor(study)
    shown = rater.page
    rater.post(shown, preference="tie")
    stale = rater.post(shown, preference="A")
    assert (stale.status, stale.checked, values(study)) == (409, {"preference": "A"}, ["tie"])
    assert "already answered this in another tab (tie)" in stale.text


def test_going_back_changes_the_one_current_value_and_keeps_a_revision(study, visitor):
    rater = visitor(study)
    first = rater.page
    second = rater.post(preference=first.poor_side, comment="slip")
    back = rater.get(second.link("back"))
    assert (back.notes, back.checked) == (first.notes, {"preference": first.poor_side})
    assert rater.post(preference=first.good_side).notes == second.notes
    assert values(study) == [("kestrel", "osprey")[first.number % 2]]
    assert [revision.comment for revision in Revision.objects.all()] == ["slip"]
    assert f"{rater.url}{first.fields['assignment']}/" in rater.get(f"/studies/{study.id}/history/").source


def test_a_skip_is_no_rating_and_frees_the_seat(make_study, visitor):
    study = make_study(items=1, raters_per_item=1)
    skipper = visitor(study)
    end = skipper.post(skip="1", preference="A", comment="not my field")
    assert (end.has_item, values(study)) == (False, [])
    visitor(study).post(preference="tie")
    skipper.get(end.link("back"))
    assert (skipper.post(preference="A").status, values(study)) == (409, ["tie"])


def test_a_skipped_item_can_be_rated_while_it_has_a_seat(make_study, visitor):
    study = make_study(items=1)
    rater = visitor(study)
    rater.get(rater.post(skip="1").link("back"))
    assert "1 rated" in rater.post(preference="tie").text
    assert "skipped" not in rater.page.text


def test_cannot_judge_is_not_a_scale_point(make_study, visitor):
    study = make_study("likert", items=1, systems=["kestrel"])
    visitor(study).post(**SCORES)
    visitor(study).post(**SCORES | {"fluency": "na"})
    report = results.report(study)["questions"]
    assert (report["fluency"]["ratings"], report["fluency"]["means"]["kestrel"]["value"]) == (1, 3)
    assert report["coherence"]["ratings"] == 2


def test_a_closed_study_takes_no_answer_and_no_change(study, visitor):
    rater = visitor(study)
    second = rater.post(preference="tie")
    set_closed(study, True)
    assert rater.post(preference="A").status == 409
    assert "This study has closed." in rater.get(second.link("back")).text
    assert values(study) == ["tie"]


def test_nobody_can_open_or_answer_anothers_item(study, visitor):
    first, second = visitor(study), visitor(study)
    assert second.get(f"{second.url}{first.page.fields['assignment']}/").status == 404
    assert (second.post(first.page, preference="A").status, values(study)) == (409, [])


def test_revoking_ends_the_session_frees_the_seat_and_keeps_the_ratings(make_study, visitor):
    study = make_study(items=2, raters_per_item=1)
    leaving = visitor(study)
    shown = leaving.post(preference="tie")
    people.revoke(leaving.rater)
    assert (leaving.post(shown, preference="A").status, leaving.get(leaving.link).status) == (403, 410)
    assert (visitor(study).page.number, values(study)) == (shown.number, ["tie"])


def test_an_expired_link_says_so_and_a_new_one_goes_on_where_it_stopped(study, visitor):
    rater = visitor(study)
    shown = rater.post(preference="tie")
    type(rater.rater.invitation).objects.update(expires_at=timezone.now())
    assert "Your link has ended" in rater.get().text
    assert "This link has expired" in rater.get(rater.link).text
    rater.client.post(people.renew(rater.rater, address="").url)
    assert rater.post(shown, preference="tie").status == 200
    assert values(study) == ["tie", "tie"]


def test_opening_a_link_without_confirming_takes_no_seat(study, client):
    [link] = people.invite(study, address="", count=1)
    assert 'id="enter"' in client.get(link.url).text
    assert not Assignment.objects.exists()


def test_a_submit_makes_a_fixed_number_of_queries(make_study, visitor, django_assert_num_queries):
    rater = visitor(make_study(items=200))
    rater.post(preference="A")
    with django_assert_num_queries(17 + services.IN_USE):  # PostgreSQL needs a lock on the study.
        rater.post(preference="A")
