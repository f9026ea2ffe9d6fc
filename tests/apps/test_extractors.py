import json
import shutil

import pytest

from apps.core.accounts import ensure_account
from apps.corpus.models import Corpus
from apps.pipeline import runs
from apps.pipeline.claims import Interrupted
from apps.pipeline.meetings import trained
from apps.pipeline.models import Run
from apps.site.removal import remove_corpus
from secondread.engines.tuning import Step
from secondread.errors import UserError
from secondread.meetings.extractors import Kind
from tests.extractors import TINY, in_process, lines

PAGE = "/runs/extractors/"


@pytest.fixture(autouse=True)
def _no_child():
    with in_process():
        yield


@pytest.fixture
def start(load):
    def start(records, corpus="calls", models=(), limit=None, **options):
        own = load(records, corpus).corpus
        return runs.create_run(method="extractor", corpus=own, models=models, limit=limit, options=options)

    return start


def roles(run):
    names = dict(run.corpus.documents.values_list("id", "external_id"))
    ids = run.experiment.roles | {"test": run.selections.values_list("document", flat=True)}
    return {role: [names[id_] for id_ in own] for role, own in ids.items()}


def meeting_run(corpus, **options):
    options = {"extractors": "graph", "train": False} | options
    return runs.create_run(method="meeting", corpus=corpus, models=["keeps-2"], options=options)


def test_it_trains_and_reports_alike_on_its_page_the_list_and_the_api(start, do, owner, api):
    assert [each["ready"] for each in api.get("extractors/").json()["extractors"]] == [True, False, False]
    run = do(start(lines(10), **TINY))
    facts = api.get(f"runs/{run.id}/extractor/").json()
    assert (run.state, run.done, facts["kind"], facts["drawn"]) == ("done", 2, "graph", ["dev", "test"])
    assert (facts["dialogues"], len(facts["validation"])) == ({"train": 7, "dev": 1, "test": 2}, 2)
    assert {"fit.graph", "fit.lead", "fit.random", "top_5.graph-lead"} < set(facts["figures"])
    assert api.get("extractors/").json()["extractors"][1]["training"] == facts
    for url in (run.get_absolute_url(), PAGE):
        assert f"graph chose {facts['figures']['fit.graph']['value']:.0%}" in owner.get(url).text


def test_a_corpus_with_links_trains_the_parser(start, do, owner):
    linked = lines(10, summaries={}, relations=[{"x": 0, "y": turn, "type": "Comment"} for turn in range(1, 10)])
    run = do(start(linked, encoder="none", members=1, **TINY))
    assert (run.state, run.error, trained.latest(Kind.DISCOURSE)) == ("done", "", run)
    for url in (run.get_absolute_url(), PAGE):
        assert "Linking each turn to the one before gives 11%" in owner.get(url).text


def test_the_command_prints_the_figures(load, do, command, monkeypatch):
    load(lines(10))
    monkeypatch.setattr("apps.pipeline.following._follow", lambda run, say: do(run))
    arguments = ("run", "extractor", "--corpus", "calls", "--set", "epochs=1", "--limit", 2, "--wait")
    text = command(*arguments)
    assert "trained the graph extractor on 2 dialogues" in text and "graph − random" in text
    assert json.loads(command(*arguments, "--json"))["extractor"]["figures"]["fit.graph"]["n"] == 2


def test_the_corpus_splits_stand_and_no_copy_of_a_test_meeting_is_learnt(start):
    tests = lines(2, 20, split="test") + lines(1, 22, split="test2", summaries={})
    copies = [each | {"id": f"copy-{each['id']}"} for each in lines(2, 21, split="train")]
    run = start(lines(10, split="train") + lines(1, 10, split="validation") + tests + copies)
    assert roles(run) == {"train": [f"m{n}" for n in range(10)], "dev": ["m10"], "test": ["m20", "m21"]}
    assert run.experiment.drawn == []


def test_drawn_test_meetings_are_those_of_a_meeting_run(start):
    run = start(lines(10, label="design") + lines(10, 10, label="budget"))
    assert roles(meeting_run(run.corpus, extractors="cosine", train=True)) == roles(run)


def test_meetings_that_each_have_their_own_label_are_still_split(start):
    assert len(roles(start([each | {"label": each["id"]} for each in lines(10)]))["test"]) == 2


@pytest.mark.parametrize(
    ("records", "options", "message"),
    [
        (lines(9) + lines(5, 9, split="test"), {"kind": "graph"}, "at least 10 meetings with a reference.*has 9"),
        (lines(10), {"kind": "discourse"}, "STAC or Molweni.*calls has 0"),
        (lines(10, summaries={}), {}, "The graph extractor needs.*The discourse extractor needs"),
        (lines(10, relations=[{"x": 0, "y": 1, "type": "Comment"}]), {}, "can train either"),
        (lines(10, turns=lines(1)[0]["turns"]), {}, "too few different dialogues"),
        (lines(10), {"kind": "cosine"}, "not an extractor that is trained"),
        (lines(10), {"epochs": 0}, "epochs: "),
        (lines(10), {"window": 3}, "window: is not a setting"),
        (lines(10), {"models": ["keeps-2"]}, "takes no model"),
    ],
)
def test_what_cannot_be_trained_is_refused(start, records, options, message):
    with pytest.raises(UserError, match=message):
        start(records, **options)
    assert not Run.objects.exists()


def test_a_cancelled_training_resumes_from_its_last_epoch(start, do, owner):
    run, steps = start(lines(10), **TINY), []

    def cancel(event):
        if isinstance(event, Step) and event.number == 9:
            runs.cancel(run)
            raise Interrupted

    with in_process(cancel):
        assert do(run).state == "cancelled"
    assert trained.current(Kind.GRAPH) is None and "Resume" in owner.get(run.get_absolute_url()).text
    runs.resume(run)
    with in_process(steps.append):
        run = do(run)
    assert [event.number for event in steps if isinstance(event, Step)] == list(range(8, 15))
    assert (trained.latest(Kind.GRAPH), len(run.experiment.trainings["graph"]["validation"])) == (run, 2)


def test_a_corpus_deleted_during_training_leaves_no_weights(start, do):
    run = start(lines(10), limit=1, **TINY)

    def delete(event):
        if event[:2] == (1, 2):
            remove_corpus(Corpus.objects.get(), ensure_account("owner"))

    with in_process(delete), pytest.raises(Run.DoesNotExist):
        do(run)
    assert not list(trained.folder(run).parent.iterdir())


def test_the_page_says_what_each_needs_and_trains_one(load, owner):
    corpus, page = load(lines(10)).corpus, owner.get(PAGE).text
    assert page.count("Not trained") == 2 and trained.needs(Kind.GRAPH) in page
    with pytest.raises(UserError) as refusal:
        meeting_run(corpus)
    assert trained.needs(Kind.GRAPH) in str(refusal.value)

    def post(kind):
        return owner.post(PAGE, {"kind": kind, f"{kind}-corpus": corpus.id, f"{kind}-epochs": 3, f"{kind}-seed": 4})

    assert "calls has 0." in post("discourse").text
    assert post("graph").url == (run := Run.objects.get()).get_absolute_url()
    assert [run.settings[name] for name in ("kind", "epochs", "seed")] == ["graph", 3, 4]
    assert "Queued" in owner.get(PAGE).text


def test_a_meeting_run_uses_it_and_owns_up_to_meetings_that_it_learnt(start, load, do):
    run = do(start(lines(10, split="train") + lines(1, 10, split="dev") + lines(1, 11, split="test"), **TINY))
    clean = do(meeting_run(run.corpus, split="test"))
    assert clean.state == "done" and not [note for note in clean.experiment.notes if "extractor" in note]
    assert clean.selections.get().drafting.outcome["scores"]["graph"]
    copies = load([each | {"id": f"copy-{each['id']}", "language": "fr"} for each in lines(4, 8)], "copies").corpus
    notes = " ".join(do(meeting_run(copies)).experiment.notes)
    assert "learnt from 2 of these 4 meetings" in notes and "epoch chosen on 1 of these 4" in notes
    assert "another language (English)" in notes


def test_its_weights_go_with_its_corpus_and_a_run_that_named_it_fails(
    start, load, do, django_capture_on_commit_callbacks
):
    older, run = (do(start(lines(10), name, limit=1, epochs=1, width=8)) for name in ("older", "newer"))
    waiting, folder = meeting_run(load(lines(1, 30), "other").corpus), trained.folder(run)
    assert folder.is_dir() and waiting.settings["trained_by"] == {"graph": run.id}
    with django_capture_on_commit_callbacks(execute=True):
        remove_corpus(run.corpus, ensure_account("owner"))
    assert not folder.exists() and trained.latest(Kind.GRAPH) == older
    assert f"that run {run.id} trained has been deleted" in do(waiting).error
    shutil.rmtree(trained.folder(older))
    assert trained.current(Kind.GRAPH) is None
