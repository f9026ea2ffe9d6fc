import io
import zipfile

import pytest

from apps.core.accounts import ensure_account
from apps.pipeline import adapters, estimates, recomputing, runs, tuning
from apps.pipeline.models import Run
from apps.site.removal import remove_corpus
from secondread.engines.tuning import Recipe, Step
from secondread.errors import UserError

MODELS = ["keeps-1", "keeps-2"]


def line(n, split="train", **summaries):
    talk = {"id": n, "language": "en", "split": split, "dialogue": f"A: day is {n}\nB: size is big"}
    return talk | {"summaries": {"reference": f"Ref {n}.", **summaries}}


@pytest.fixture
def corpus(load, do):
    """QUARTZ has picked for ten dialogues to train on, and for two to test."""
    lines = [line(0, fixed="Fixed."), *map(line, range(1, 10)), line(10, "test", fixed="Fixed."), line(11, "Test")]
    corpus = load(lines).corpus
    do(runs.create_run(method="quartz", corpus=corpus, models=MODELS))
    return corpus


@pytest.fixture
def queue(corpus):
    return lambda *models, **options: runs.create_run(method="finetune", corpus=corpus, models=models, options=options)


def learnt(calls):
    return [example.reply for example in calls[-1][1].examples]


def test_the_winner_learns_the_picks_outside_the_test_splits_as_it_was_asked_for_them(queue, do, calls):
    asked = [request.prompt for _, request in calls]
    run = do(queue())
    model, job = calls[-1]
    assert (run.state, run.losses, model, job.recipe) == ("done", [3, 1.5, 1], "keeps-2", Recipe())
    assert learnt(calls) == [f"day is {n}. size is big." for n in range(10)]
    assert all(example.prompt in asked for example in job.examples)
    assert adapters.names() == [f"keeps-2-tuned-{run.id}"]


def test_a_copy_of_a_test_dialogue_is_not_learnt(load, do, calls):
    corpus = load([line(1) | {"id": "copy"}, line(2), line(1, "test")]).corpus
    do(runs.create_run(method="finetune", corpus=corpus, models=MODELS[:1], options={"system": "reference"}))
    assert learnt(calls) == ["Ref 2."]


def test_references_take_their_share_and_experts_reports_come_first(queue, do, calls):
    do(queue(references="0.3"))
    assert (sum(text.startswith("Ref") for text in learnt(calls)), len(learnt(calls))) == (3, 10)
    do(queue("keeps-1", references="1", reviewed="fixed"))
    assert learnt(calls) == ["Fixed.", *(f"Ref {n}." for n in range(1, 10))]


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([], {"split": "test"}, "nothing to learn from outside its test splits"),
        ([], {"system": "reference"}, "name the model to tune"),
        ([], {"system": "nobody"}, "nobody"),
        ([], {"references": "10"}, "references"),
        ([], {"epochs": "0"}, "epochs"),
        (MODELS, {}, "one model"),
    ],
)
def test_a_bad_request_names_its_cause(queue, models, options, message):
    with pytest.raises(UserError, match=message):
        queue(*models, **options)


def test_a_short_tuning_sets_the_pace_of_a_long_one(corpus, do, owner):
    request = {"method": "finetune", "corpus": corpus}
    first = estimates.estimate(**request)
    assert (first.full_calls, first.seconds) == (3 * first.dialogues, None)
    short = do(runs.create_run(**request, limit=1))
    Run.objects.update(seconds=60)
    form = owner.get(f"/corpora/{corpus.id}/tune/").context["form"]
    typed = {field.name: field.value() for field in form if field.value() is not None} | request | {"corpus": corpus.id}
    expected = f"Going by run {short.id}, about {first.full_calls} model calls and {first.dialogues} min."
    assert expected in owner.post("/runs/estimate/", typed).text


def test_an_example_that_is_too_long_is_named(load, do, owner):
    corpus = load([line(0), line(1) | {"dialogue": "A: ENDLESS"}]).corpus
    run = do(runs.create_run(method="finetune", corpus=corpus, models=["keeps-1"], options={"system": "reference"}))
    assert (run.state, run.done, run.selections.get(state="failed").document.key) == ("done", 1, "train/1")
    assert "Left out: too long." in owner.get(run.get_absolute_url()).text


def test_a_loss_that_is_no_number_fails_the_run_and_a_resumed_curve_has_each_step_once(queue, do, monkeypatch, owner):
    with monkeypatch.context() as patch:
        patch.setattr(tuning, "tune", lambda job, waiting: [Step(1, 3, 9), Step(2, 3, float("nan"))])
        run = do(queue())
    assert (run.state, run.losses) == ("failed", [9]) and "lower learning rate" in run.error
    assert owner.get(f"/api/runs/{run.id}/adapter.zip").status_code >= 400
    runs.resume(run)
    assert do(run).losses == [3, 1.5, 1]


def test_the_tuned_model_summarises_and_joins_a_pool_by_its_name(corpus, queue, do):
    tuned = do(queue("keeps-1", task="clinical"))
    picks = list(corpus.documents.values_list("selected", flat=True))
    run = do(runs.create_run(method="summarise", corpus=corpus, models=[tuned.adapter], options={"split": "test"}))
    assert (run.system.name, run.prompt) == (tuned.adapter, tuned.prompt)
    assert [summary.text for summary in run.system.summaries.all()] == ["day is 10."]
    assert list(corpus.documents.values_list("selected", flat=True)) == picks
    again = do(runs.create_run(method="quartz", corpus=corpus, models=[tuned.adapter, "keeps-0"]))
    assert runs.wins(again) == [(tuned.adapter, 12)]


def test_summaries_written_under_a_tuned_models_path_serve_under_its_name(corpus, queue, do):
    name = do(queue("keeps-1")).adapter
    by_path = do(runs.create_run(method="summarise", corpus=corpus, models=[str(adapters.folder(name))], limit=1))
    run = do(runs.create_run(method="quartz", corpus=corpus, models=[name, "keeps-0"], limit=2))
    assert runs.wins(run) == [(name, 2)] and by_path.system.summaries.count() == 2
    recomputing.queue(corpus.documents.all()[:1])
    assert do(run.recomputations.get()).selections.get().winner.system == by_path.system


def test_from_the_form_to_the_download_and_gone_with_the_corpus(
    corpus, do, owner, client, calls, django_capture_on_commit_callbacks
):
    url = f"/corpora/{corpus.id}/tune/"
    assert 'value="test"' not in owner.get(url).text
    owner.post(url, Recipe(epochs=2).model_dump() | {"references": 10})
    run = do(Run.objects.get(method="finetune"))
    assert (run.settings["epochs"], run.settings["references"]) == (2, 0.1)
    assert "from 3.00 to 1.00 at step 3" in owner.get(run.get_absolute_url()).text
    download = f"/runs/{run.id}/adapter.zip"
    names = zipfile.ZipFile(io.BytesIO(owner.get(download).getvalue())).namelist()
    assert names == [f"{run.adapter}/adapter_config.json", f"{run.adapter}/adapter_model.safetensors"]
    assert client.get(download).status_code == 302
    with django_capture_on_commit_callbacks(execute=True):
        remove_corpus(corpus, ensure_account("owner"))
    assert adapters.names() == []
