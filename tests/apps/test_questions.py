"""Experts' edits of question–answer pairs, and the recomputation that follows."""

import json
import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.annotation.models import Rater, Slot, Study
from apps.annotation.review.models import Prepared
from apps.annotation.studies import create_study
from apps.core.accounts import ensure_account
from apps.corpus.models import Corpus, Summary
from apps.pipeline import editing, execution, picks, questions, runs
from apps.pipeline.editing import Change
from apps.pipeline.explaining import explain
from apps.pipeline.models import PairEdit, Run
from apps.site.removal import remove_corpus
from secondread.engines.hub import ModelFiles
from secondread.engines.pool import Pool
from secondread.errors import UserError
from secondread.language import speaking
from tests.scripted import ScriptedEngine, scripted_pool

DAY, SIZE, PET, AGE = (f"What about {key}?" for key in ("day", "size", "pet", "age"))
SUMMARIES = {"kestrel": "day is 1. size is big. age is 9.", "osprey": "pet is cat. age is 7."}


@pytest.fixture
def corpus(load):
    """The askers write three pairs, of which kestrel has two. Only the first dialogue gives an age, as osprey does."""
    talk = "A: day is 1, size is big, pet is cat"
    lines = [
        {"id": n, "language": "en", "dialogue": talk + ", age is 7" * (n == 0), "summaries": SUMMARIES} for n in (0, 1)
    ]
    return load(lines).corpus


@pytest.fixture
def first(corpus):
    return corpus.documents.first()


@pytest.fixture
def loaded():
    return []


@pytest.fixture
def work(monkeypatch, worker, calls, loaded):
    """Does all that is queued, with no cache of replies: whatever is reused comes from the database."""

    def work(engine=ScriptedEngine):
        def load(files, calls):
            loaded.append(files.name)
            return engine(files, calls)

        calls.clear()
        loaded.clear()
        monkeypatch.setattr(execution, "open_pool", lambda _: scripted_pool(calls, engine=load))
        while run := Run.objects.filter(state="queued").last():
            execution.execute(run.id, worker)
        return Run.objects.first()

    return work


def select(corpus, models=("keeps-1",), **options):
    return runs.create_run(method="select", corpus=corpus, models=models, options={"questions": 3} | options)


@pytest.fixture
def run(corpus, work):
    select(corpus)
    return work()


def edit(document, asked="", *, corpus=None, **fields):
    """With a corpus and no dialogue, it edits the standing questions."""
    corpus = corpus or document.corpus
    key = {row.pair.question: row.key for row in editing.rows_in(corpus, document)}[asked] if asked else ""
    changes = {"changes" if document else "standing": [Change(key, **fields)]}
    editing.save(corpus, document, by=ensure_account("owner"), **changes)
    return PairEdit.objects.last()


def undo(made):
    editing.save(made.corpus, made.document, by=ensure_account("owner"), undo=made.id)


def picked(corpus):
    return list(corpus.documents.values_list("selected__name", flat=True))


def held(system):
    return list(system.summaries.order_by("document").values_list("parent__system__name", flat=True))


def used(document):
    return list(document.selections.last().pairs.values_list("question", "answer", "weight"))


def form(page):
    """The page's fields, as a browser would send them."""
    fields = {}
    pattern = r'name="((?:pair|standing)-\w+)"(?: value="([^"]*)"( checked)?|[^>]*>([^<]*))'
    for name, value, checked, text in re.findall(pattern, page):
        if checked or not name.endswith("dropped"):
            fields.setdefault(name, []).append(unescape(value or text))
    return fields


def test_a_weight_changes_the_pick_with_no_model_and_leaves_the_earlier_run_alone(run, first, work, loaded, command):
    before = explain(first.selections.get())
    edit(first, PET, weight="2,5")
    again = work()
    assert (picked(run.corpus), loaded, again.base, again.selections.count()) == (["osprey", "kestrel"], [], run, 1)
    assert [s["score"] for s in explain(again.selections.get())["summaries"]] == [3.5 / 4.5, 3.25 / 4.5]
    assert (explain(first.selections.first()), held(run.system)) == (before, ["kestrel", "kestrel"])
    line = json.loads(command("export", "--corpus", "calls").splitlines()[0])
    assert (line["selected"], line["summaries"]["quartz-current"]) == ("osprey", SUMMARIES["osprey"])


@pytest.mark.parametrize("ranker", ["listwise", "probability"])
def test_drops_weights_and_undoing_load_no_model_in_a_mixed_pool(corpus, first, work, loaded, ranker):
    options = {"ranker": ranker, "askers": "keeps-1"}
    runs.create_run(method="quartz", corpus=corpus, models=["keeps-1", "keeps-3", "guesses-2"], options=options)
    work()
    scores = [entry.standing for entry in first.selections.get().entries.all()]
    made = [edit(first, DAY, dropped=True), edit(first, AGE, weight="10")]
    assert (work().state, loaded, [pair[0] for pair in used(first)]) == ("done", [], [SIZE, PET, AGE])
    for each in made:
        undo(each)
    assert ([entry.standing for entry in work().selections.get().entries.all()], loaded) == (scores, [])


def test_models_are_called_only_for_a_pair_that_was_added_or_fixed(run, first, work, calls):
    edit(first, question=AGE, answer="7")
    work()
    assert [type(request).__name__ for _, request in calls] == ["Generate"] * 2 + ["Score"]  # "7" needs no judge.
    assert all(AGE in request.prompt for _, request in calls)
    edit(first, AGE, answer="9")
    work()
    assert [type(request).__name__ for _, request in calls] == ["Score"]


def test_a_standing_question_counts_where_the_dialogue_answers_it(run, corpus, first, work, calls, loaded):
    edit(None, corpus=corpus, question=AGE, weight="3")
    work()
    second = corpus.documents.last()
    assert (used(first)[3:], used(second)[3:], picked(corpus)) == ([(AGE, "7", 3)], [], ["osprey", "kestrel"])
    assert len(calls) == 2 + 2 + 1
    edit(None, AGE, corpus=corpus, weight="4")
    edit(first, AGE, dropped=True)
    assert (work().selections.count(), loaded, picked(corpus)) == (2, [], ["kestrel", "kestrel"])
    edit(second, AGE, answer="7")
    work()
    assert (used(second)[3:], picked(corpus)) == ([(AGE, "7", 4)], ["kestrel", "osprey"])
    edit(None, AGE, corpus=corpus, dropped=True)
    work()
    assert used(second)[3:] == []


def test_a_later_run_honours_edits_even_if_its_askers_write_other_pairs(run, corpus, first, work):
    dropped = edit(first, DAY, dropped=True)
    edit(first, PET, answer="dog", weight="2")
    select(corpus, questions=2)
    work()
    assert used(first) == [(SIZE, "big", 1), (PET, "dog", 2)]
    undo(dropped)
    assert (work().settings["questions"], used(first)[0]) == (2, (DAY, "1", 1))


def test_pairs_can_be_added_before_any_run(corpus, first, work):
    edit(first, question=AGE, answer="7", weight="3")
    assert not Run.objects.exists()
    select(corpus)
    assert (held(work().system), picks.current_system(corpus.id)) == (["osprey", "kestrel"], None)


def test_the_same_run_again_names_a_system_that_has_its_picks(run, corpus, first, work):
    edit(first, PET, weight="5")
    work()
    select(corpus)
    assert (held(work().system), held(run.system)) == (["osprey", "kestrel"], ["kestrel", "kestrel"])


def test_quick_edits_share_one_run(run, corpus, work):
    for document in corpus.documents.all():
        for weight in "345":
            edit(document, PET, weight=weight)
    assert (work().selections.count(), Run.objects.count(), picked(corpus)) == (2, 2, ["osprey"] * 2)


@pytest.mark.parametrize("during", ["a first run", "a recomputation"])
def test_an_edit_made_while_the_models_work_is_not_lost(corpus, first, work, during):
    select(corpus)
    if during == "a recomputation":
        work()
        edit(first, question="What about town?", answer="Nancy")

    class Interrupted(ScriptedEngine):
        def reply(self, request):
            edit(first, question=AGE, answer="7", weight="5")
            return super().reply(request)

    work(Interrupted)
    assert (used(first)[-1], picked(corpus)[0]) == ((AGE, "7", 5), "osprey")


def test_a_recomputation_never_overrides_a_newer_run(run, corpus, first, work):
    newer = select(corpus, systems="kestrel")
    edit(first, PET, weight="5")
    assert (work().state, first.selections.last().run, picked(corpus)[0]) == ("done", newer, "kestrel")


def test_one_system_follows_the_picks_until_a_study_uses_it(run, corpus, work):
    for document in corpus.documents.all():
        made = edit(document, PET, weight="5")
        current = work().system
    assert (current.name, held(current), corpus.systems.count()) == ("quartz-current", ["osprey"] * 2, 4)
    create_study(name="s", corpus=corpus.name, protocol="likert", systems=[current.name])
    undo(made)
    newer = work().system
    assert (newer.name, held(newer), held(current)) == ("quartz-current-2", ["osprey", "kestrel"], ["osprey"] * 2)
    assert {slot.summary.text for slot in Slot.objects.all()} == {SUMMARIES["osprey"]}
    remove_corpus(corpus, ensure_account("admin"))
    assert not Corpus.objects.exists()


def test_dropping_every_pair_keeps_the_pick_and_says_why_in_the_editors_language(run, first, work, owner):
    with speaking("fr"):
        made = [edit(first, question, dropped=True) for question in (DAY, SIZE, PET)]
    assert (work().state, picked(run.corpus)[0]) == ("failed", "kestrel")
    page = owner.get(reverse("questions", args=[first.id])).text
    assert "earlier picks stand" in page and "aucune question" in page
    undo(made[-1])
    assert (work().state, picked(run.corpus)[0]) == ("done", "osprey")


def test_a_model_that_has_changed_since_the_run_is_not_mixed_in(run, first, worker, monkeypatch):
    monkeypatch.setattr(execution, "open_pool", lambda _: Pool(locate=lambda name: ModelFiles(name, "", "newer")))
    edit(first, question=AGE, answer="7")
    execution.execute(Run.objects.first().id, worker)
    assert "keeps-1 has changed" in Run.objects.first().error


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"question": " ? ", "answer": "7"}, "A question is empty"),
        ({"question": AGE, "answer": " "}, "needs the answer"),
        ({"question": "what about DAY", "answer": "2"}, "already asked"),
        ({"question": AGE, "answer": "7" * 301}, "at most 300"),
        *[({"question": AGE, "answer": "7", "weight": w}, "from 0.1 to 10") for w in ("0", "11", "nan", ".", "1.234")],
    ],
)
def test_one_bad_change_saves_nothing(run, first, fields, message):
    with pytest.raises(UserError, match=message):
        changes = [Change(question="Who?", answer="A"), Change(**fields)]
        editing.save(run.corpus, first, by=ensure_account("owner"), changes=changes)
    assert not PairEdit.objects.exists()


def test_only_a_pairs_last_edit_can_be_undone_and_undoing_adds_a_record(run, first):
    early, late = (edit(first, PET, weight=weight) for weight in "23")
    with pytest.raises(UserError, match="changed again"):
        undo(early)
    undo(late)
    undo(late)
    assert (editing.rows_in(run.corpus, first)[2].pair.weight, PairEdit.objects.count()) == (2, 3)


def test_the_page_saves_then_says_that_it_is_recomputing_then_what_changed(run, first, work, owner):
    url = reverse("questions", args=[first.id])
    assert url in owner.get(first.selections.get().get_absolute_url()).text
    fields = form(owner.get(url).text)
    assert "nothing new" in owner.post(url, fields, follow=True).text
    fields |= {"pair-dropped": fields["pair-key"][:1], "pair-weight": ["1", "1", "1,5", "1"]}
    assert "Recomputing the pick" in owner.post(url, fields, follow=True).text
    owner.post(url, fields)
    assert PairEdit.objects.count() == 2
    work()
    assert "changed from kestrel to <b>osprey</b>" in owner.get(url).text
    assert "has become <b>osprey</b>" in owner.get(first.selections.first().get_absolute_url()).text
    owner.post(url, form(owner.get(url).text) | {"undo": PairEdit.objects.first().id})
    work()
    assert "changed from osprey to <b>kestrel</b>" in owner.get(url).text


def test_a_stale_tab_overwrites_nothing_unseen_and_keeps_what_was_typed(run, first, owner):
    url = reverse("questions", args=[first.id])
    fields = form(owner.get(url).text)
    edit(first, DAY, answer="2")
    edit(first, PET, answer="dog")
    refused = owner.post(url, fields | {"pair-answer": ["<3", "big", "cat", ""]})
    assert (refused.status_code, PairEdit.objects.count()) == (409, 2)
    assert f"Saved meanwhile, with weight 1: {DAY} 2" in refused.text
    owner.post(url, form(refused.text))
    assert [row.pair.answer for row in editing.rows_in(run.corpus, first)] == ["<3", "big", "dog"]


def test_the_corpus_page_sets_standing_questions(run, corpus, work, owner):
    url = reverse("standing-questions", args=[corpus.id])
    fields = form(owner.get(url).text) | {"standing-question": AGE, "standing-weight": "3"}
    assert "2 dialogues to go" in owner.post(url, fields, follow=True).text
    work()
    assert "1 pick changed, out of 2" in owner.get(url).text
    assert "nothing new" in owner.post(url, form(owner.get(url).text), follow=True).text


@pytest.fixture
def physician(run, corpus, visitor):
    study = create_study(
        name="s", corpus=corpus.name, protocol="review", systems=["quartz"], owner=ensure_account("owner")
    )
    physician = visitor(study, names=["Dr Maya"])
    physician.assignment = physician.rater.assignments.get()
    physician.questions = reverse("review-questions", args=[study.id, physician.assignment.id])
    return physician


def test_a_physician_edits_by_link_and_learns_nothing_of_systems_or_people(physician, work, owner, outsider):
    document = physician.assignment.item.document
    edit(document, DAY, answer="2")
    fields = form(physician.get(physician.questions).source)
    fields |= {"pair-weight": ["1", "1", "9", "1"], "standing-question": AGE}
    physician.client.post(physician.questions, fields)
    work()
    assert (document.selections.filter(run__study=None).last().winner.system.name, PairEdit.objects.last().rater) == (
        "osprey",
        physician.rater,
    )
    page = physician.get(physician.questions).source
    assert AGE in page and f'href="{physician.url}"' in page
    assert not re.search("kestrel|osprey|keeps|quartz|pick|owner|calls|/runs/", page)
    url = reverse("questions", args=[document.id])
    assert ["Dr Maya" in client.get(url).text for client in (owner, outsider)] == [True, False]


def test_a_physician_reaches_only_their_own_review(physician, visitor, corpus):
    def status(who, url=physician.questions):
        return who.client.post(url).status_code

    study = physician.rater.study
    assert status(visitor(study)) == 404
    other = visitor(create_study(name="t", corpus=corpus.name, protocol="likert", systems=["quartz"]))
    assert (
        status(other, reverse("review-questions", args=[other.rater.study_id, other.rater.assignments.get().id])) == 404
    )
    elsewhere = edit(corpus.documents.exclude(id=physician.assignment.item.document_id).get(), DAY, weight="2")
    assert physician.client.post(physician.questions, {"undo": elsewhere.id}).status_code == 422
    Study.objects.update(closed_at=study.created_at)
    assert physician.client.get(physician.questions).url == physician.url
    Rater.objects.filter(id=physician.rater.id).update(participant="p")
    assert status(physician) == 403


def test_the_api_edits_pairs_and_refuses_a_stale_version(run, corpus, work, api):
    url = f"corpora/{corpus.id}/questions/"
    pet = {key: api.get(f"{url}?dialogue=0").json()["questions"][2][key] for key in ("key", "version")}
    assert api.post(url, dialogue="0", changes=[pet | {"weight": 2.5}]).json()["recomputation"]["waiting"] == 1
    assert api.post(url, dialogue="0", changes=[pet | {"weight": 3}]).status_code == 409
    assert api.post(url, dialogue="7").status_code == 404
    work()
    found = api.get(f"{url}?dialogue=0").json()
    assert (found["selected"], found["recomputation"]["changed"], found["edits"][0]["by"]) == ("osprey", 1, "owner")


def test_hints_learn_which_pairs_each_summary_failed_in_a_fixed_number_of_queries(run, first, work):
    edit(first, question=AGE, answer="7", weight="1.5")
    work()
    edit(first, DAY, answer="2")
    summaries = list(
        Summary.objects.filter(system__name__in=["kestrel", "osprey", "quartz"]).order_by("document", "id")
    )
    counts = []
    for some in (summaries[:1], summaries):
        with CaptureQueriesContext(connection) as queries:
            asked = questions.asked_of(some)
        counts.append(len(queries))
    kestrel, osprey, copy = ([question.failed for question in asked[summary.id]] for summary in summaries[:3])
    assert (kestrel, osprey, copy) == ([None, False, True, True], [None, True, False, False], kestrel)
    assert (asked[summaries[0].id][3].weight, counts[0]) == (1.5, counts[1])


def test_a_reviews_hints_follow_a_run_and_an_edit(corpus, first, work, visitor):
    study = create_study(name="r", corpus=corpus.name, protocol="review", systems=["kestrel"], raters_per_item=9)

    def asked():
        work()
        hints = Prepared.objects.get(slot__item__document=first).hints
        return [each["question"] for each in hints["omissions"] if each["question"]]

    assert asked() == []
    select(corpus)
    assert asked() == [PET]
    assert PET in visitor(study).page.text
    edit(first, PET, dropped=True)
    assert asked() == []
    assert not runs.worth_listing().exclude(method="select").exists()
