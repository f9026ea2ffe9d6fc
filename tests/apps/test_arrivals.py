"""Imports, new studies and new runs are stored in short steps, and still appear whole or not at all."""

import pytest
from django.apps import apps

from apps.annotation import judging, studies
from apps.annotation.definition import read_definition
from apps.annotation.importing import import_ratings
from apps.annotation.models import Answer, Item, Study
from apps.corpus import abstracts, arrivals, queries
from apps.corpus.models import Arrival, Corpus, Document
from apps.pipeline import runs
from apps.pipeline.models import Run, Selection
from secondread.consort.records import Abstract
from secondread.errors import UserError
from secondread.formats import spool
from tests import samples

PAIRWISE = {"corpus": "calls", "protocol": "pairwise", "systems": samples.SYSTEMS}
RATINGS = samples.source("r.csv", "item,ann,bo\n" + "".join(f"{n},1,2\n" for n in range(6)))


def more(load, corpus="calls"):
    """New dialogues and, for the stored ones, a label and another system's summaries."""
    extra = {"label": "knee", "summary_heron": "New."}
    return load([line | extra for line in samples.lines(12)], corpus=corpus)


WORK = {
    "new corpus": lambda load, study: more(load, "other"),
    "more dialogues": lambda load, study: more(load),
    "abstracts": lambda load, study: abstracts.store([Abstract("a", "Title", "We did a trial.")], corpus="trials"),
    "new study": lambda load, study: studies.create_study(name="next", **PAIRWISE),
    "ratings": lambda load, study: import_ratings([RATINGS], name="imported"),
    "new run": lambda load, study: runs.create_run(method="summarise", corpus=study.corpus, models=["keeps-1"]),
    "new design": lambda load, study: studies.redefine(study, read_definition(PAIRWISE | {"sample": 4})),
}


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def _small_steps(monkeypatch):
    for module, name, size in ((spool, "_BATCH", 9000), (arrivals, "_ROWS", 6), (arrivals, "_SLOW_ROWS", 2)):
        monkeypatch.setattr(module, name, size)


def in_view():
    corpora = [
        (corpus.name, corpus.size, [(s.name, s.size) for s in queries.systems(corpus)], corpus.systems.count())
        for corpus in queries.corpora()
    ]
    lines = [list(abstracts.exported(corpus)) for corpus in Corpus.objects.all()]
    made = [(s.name, s.items.count()) for s in Study.objects.all()], list(runs.with_counts())
    return corpora, lines, Document.objects.count(), made


def stored():
    models = [model for app in ("corpus", "annotation") for model in apps.get_app_config(app).get_models()]
    return {model: model._base_manager.count() for model in (*models, Run, Selection)}


def between_steps(monkeypatch, look):
    step = arrivals.Writer.step
    monkeypatch.setattr(arrivals.Writer, "step", lambda writer: look() or step(writer))


@pytest.mark.parametrize("work", WORK)
def test_a_kill_before_the_end_shows_nothing_and_leaves_nothing(load, study, monkeypatch, work):
    before, rows, seen = in_view(), stored(), []

    def kill(*arguments):
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        between_steps(patch, lambda: seen.append(in_view()))
        patch.setattr(arrivals.Writer, "last_step", kill)
        patch.setattr(studies, "_start_again", kill)
        patch.setattr(arrivals.Writer, "clear", lambda writer: None)
        WORK[work](load, study)
    assert len(seen) > 1 and all(view == before for view in [*seen, in_view()])
    assert stored() != rows
    arrivals.clear_abandoned()
    assert stored() == rows
    WORK[work](load, study)
    assert in_view() != before and not Arrival.objects.exists()


def test_changes_to_stored_dialogues_are_finished_after_a_kill(load, study, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(arrivals.Writer, "clear", lambda writer: None)
        more(load)
    arrivals.clear_abandoned()
    assert queries.documents(study.corpus, search="knee").filter(label="knee").count() == 12


def test_an_import_that_was_taken_for_dead_stops(load, monkeypatch):
    def take_for_dead():
        if Document._base_manager.exists():
            Arrival.objects.update(state=Arrival.State.DROPPED)

    between_steps(monkeypatch, take_for_dead)
    with pytest.raises(UserError, match="nothing was stored"):
        more(load)
    assert not Corpus._base_manager.exists()


def test_one_under_way_is_not_cleared(load, monkeypatch):
    between_steps(monkeypatch, arrivals.clear_abandoned)
    assert more(load).corpus.documents.count() == 12


def test_an_items_ratings_stay_together_wherever_the_file_has_them(db):
    given = [(str(n), who, q, str(1 + n % 3)) for q in "fg" for who in ("ann", "bo") for n in (4, 0, 3, 1, 2)]
    text = "\n".join(map(",".join, [("item", "rater", "question", "value"), *given]))
    study = import_ratings([samples.source("r.csv", text)], name="scattered").study
    found = Answer.objects.values_list("assignment__item__key", "assignment__rater__name", "question__name", "value")
    assert sorted(found) == sorted(given)
    assert [item.key for item in study.items.order_by("id")] == list("40312")
    assert (study.item_count, study.seats) == (5, 10)


def test_a_large_reviews_hints_are_all_queued_in_its_order(make_study, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        study = make_study("review", items=14, systems=samples.SYSTEMS[:1])
        assert Selection.objects.count() == 6
    queued = study.runs.get().selections.values_list("document", flat=True)
    assert list(queued) == [item.document_id for item in study.items.order_by("id")]


def test_a_second_try_finishes_a_judges_items(make_study):
    study = make_study(items=12, sample=2)
    judging.documents_to_judge(study, beyond_sample=True, limit=6)
    documents = judging.documents_to_judge(study, beyond_sample=True, limit=None)
    assert sorted(item.document_id for item in Item.objects.all()) == sorted(documents) and len(documents) == 12
