import json
from dataclasses import asdict

import pytest
from django.test import Client

from apps.annotation.studies import create_study
from apps.core.accounts import api_token, ensure_account
from apps.corpus.models import Summary
from apps.pipeline import prompts, runs
from apps.pipeline.models import Run
from secondread.errors import UserError
from secondread.prompts import built_in
from secondread.quartz.settings import Settings
from tests.scripted import ScriptedEngine

MODELS = ["keeps-1", "keeps-2"]
FRENCH = {"id": "fr", "dialogue": "médecin: Depuis quand avez-vous mal ?\npatient: Depuis hier soir, au ventre."}


def facts(count=3):
    return [
        {"id": n, "language": "en", "dialogue": f"A: day is {n}\nB: size is big", "summaries": {"reference": "Ref."}}
        for n in range(count)
    ]


@pytest.fixture
def queue(load):
    def queue(records=None, method="quartz", models=MODELS, **options):
        return runs.create_run(method=method, corpus=load(records or facts()).corpus, models=models, options=options)

    return queue


def test_a_run_stores_summaries_and_its_picks_become_a_system(queue, do, command):
    run = do(queue())
    assert (run.state, run.picked, runs.wins(run)) == ("done", 3, [("keeps-2", 3)])
    line = json.loads(command("export", "--corpus", "calls").splitlines()[0])
    best = "day is 0. size is big."
    assert line["summaries"] == {"reference": "Ref.", "keeps-1": "day is 0.", "keeps-2": best, "quartz": best}
    assert line["selected"] == "keeps-2"
    assert (
        create_study(name="s", corpus=run.corpus.name, protocol="pairwise", systems=["quartz", "reference"]).item_count
        == 3
    )


def test_select_picks_among_stored_summaries_with_the_references_aside(queue, do):
    summaries = {
        "reference": "day is 1. size is big.",
        "reference2": "size is big.",
        "x": "day is 1.",
        "y": "day is 2.",
    }
    run = do(queue([facts()[1] | {"summaries": summaries}], method="select"))
    assert [entry.summary.system.name for entry in run.selections.get().entries.all()] == ["x", "y"]
    assert runs.wins(run) == [("x", 1)]


def test_the_why_page_shows_questions_against_summaries(queue, do, owner):
    selection = do(queue()).selections.first()
    page = owner.get(selection.get_absolute_url())
    assert [(cell["answer"], cell["rank"]) for cell in page.context["questions"][1]["answers"]] == [
        ("big", 1),
        (None, 2),
    ]
    assert [summary["score"] for summary in page.context["summaries"]] == pytest.approx([1.8 * 0.875, 1.8 * 0.625])
    assert "What about size?" in page.text
    assert selection.get_absolute_url() in owner.get(selection.document.get_absolute_url()).text


def test_the_why_page_shows_responders_on_their_trial_and_summaries_on_every_question(queue, do, owner):
    page = owner.get(do(queue(trial=1)).selections.first().get_absolute_url())
    assert [len(summary["questions"]) for summary in page.context["summaries"]] == [1, 1]
    assert len(page.context["questions"]) == 2 and "on 1 of the 2 questions" in page.text


def test_one_bad_dialogue_does_not_sink_the_run(queue, do, owner):
    run = do(queue([{"id": "long", "language": "en", "dialogue": "A: ENDLESS"}, *facts()]))
    assert (run.state, run.picked, run.failed) == ("done", 3, 1)
    assert "limit is 512" in owner.get(run.selections.first().get_absolute_url()).text


def test_a_run_that_decides_nothing_fails_with_the_reason(queue, do):
    run = do(queue([{"language": "en", "dialogue": "A: ENDLESS"}]))
    assert run.state == "failed"
    assert "limit is 512" in run.error


def test_a_message_delivered_twice_does_the_work_once(queue, do, calls):
    run = queue()
    do(run)
    made = len(calls), Summary.objects.count()
    do(run)
    assert (len(calls), Summary.objects.count()) == made


def test_asking_twice_for_the_same_run_queues_it_once(queue):
    assert queue() == queue() != queue(seed="1")


def test_a_second_run_reuses_the_systems_and_calls_no_model(queue, do, calls):
    first = do(queue())
    calls.clear()
    assert (do(queue()).system, calls, first.corpus.systems.count()) == (first.system, [], 4)


def test_the_page_shows_stage_count_and_time_left_and_cancel_then_resume_redoes_nothing(queue, do, calls, owner):
    run, pages = queue(facts(5)), []

    class Watched(ScriptedEngine):
        def reply(self, request):
            if "day is 3" in request.prompt and not pages:
                pages.append(owner.get(run.get_absolute_url()).text)
                owner.post(f"/runs/{run.id}/cancel/")
            return super().reply(request)

    stopped = do(run, Watched)
    assert (stopped.state, stopped.picked) == ("cancelled", 2)
    assert all(text in pages[0] for text in ("Writing summaries and questions", "2 of 5", " left", "Cancel"))
    owner.post(f"/runs/{run.id}/resume/")
    assert (do(run).picked, len(calls)) == (5, len(set(calls)))


def test_a_banner_says_when_no_worker_is_alive(owner, worker):
    assert "No worker is running" not in owner.get("/runs/").text
    worker.delete()
    assert "No worker is running" in owner.get("/runs/").text


def test_a_run_keeps_its_prompt_and_an_edited_prompt_makes_new_systems(queue, do, owner):
    before = queue()
    edited = asdict(built_in("everyday")) | {"summary": "{dialogue}\r\n\r\nBe brief."}
    assert "must contain {dialogue}" in owner.post("/prompts/everyday/", edited | {"summary": "Be brief."}).text
    owner.post("/prompts/everyday/", edited)
    after = queue()
    assert (do(before).prompt.as_task(), do(after).prompt.as_task().summary) == (
        built_in("everyday"),
        "{dialogue}\n\nBe brief.",
    )
    assert {"keeps-1-2", "quartz-2"} < set(after.corpus.systems.values_list("name", flat=True))
    owner.post("/prompts/everyday/", {"restore": ""})
    assert (prompts.current("everyday").version, prompts.current("everyday").built_in) == (3, True)


def test_a_note_section_chooses_the_clinical_task_and_reaches_the_prompt(queue, do, calls):
    run = do(queue([facts()[0] | {"label": "FAM/SOCHX"}]))
    assert run.prompt.task == "clinical"
    assert "family and social history" in calls[0][1].prompt


def test_a_french_corpus_gets_french_models_and_stops_if_they_are_missing(queue, do, calls):
    run = do(queue([FRENCH], models=[]))
    assert (run.preset, run.prompt.task, run.state, calls) == ("cpu-multilingual", "dispatch", "failed", [])
    assert all(f"hf download {model}" in run.error for model in Settings(**run.settings).models)


def test_french_dialogues_are_never_given_to_the_english_preset(queue):
    with pytest.raises(UserError, match=r"do not suit French\. Use the preset cpu-multilingual"):
        queue([FRENCH], models=[], preset="cpu-english")
    mixed = queue(facts(), models=[])
    assert (mixed.preset, mixed.selections.get(state="failed").document.language) == ("cpu-english", "fr")


def test_replacing_one_part_does_not_hand_french_to_the_presets_other_models(queue):
    mixed = queue([*facts(), FRENCH], models=[], judges="keeps-1")
    assert mixed.selections.get(state="failed").document.language == "fr"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"speed": "9"}, '"speed" is not a setting'),
        ({"questions": "many"}, "The setting questions cannot be 'many'"),
        ({"ranker": "best"}, "'listwise' or 'probability'"),
        ({"task": "poem"}, '"poem" is not a task'),
        ({"split": "test"}, 'no dialogues to run on with split "test"'),
        ({"method": "select"}, "no summaries to pick among"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_queued(queue, options, message):
    with pytest.raises(UserError, match=message):
        queue(**options)
    assert not Run.objects.exists()


def test_a_model_folder_is_stored_by_its_full_path(queue, tmp_path, monkeypatch):
    (tmp_path / "tuned").mkdir()
    monkeypatch.chdir(tmp_path)
    assert queue(models=["tuned", "keeps-1"]).settings["writers"] == (str(tmp_path / "tuned"), "keeps-1")


def test_runs_start_from_the_form_and_the_api(load, do, owner):
    corpus = load(facts()).corpus
    owner.post("/runs/new/", {"corpus": corpus.id, "method": "quartz", "limit": 1, "models": "keeps-1, keeps-2"})
    assert do(Run.objects.get()).picked == 1
    api = Client(headers={"Authorization": f"Token {api_token(ensure_account('owner'), name='')}"})
    data = {"method": "quartz", "corpus": "calls", "models": MODELS, "options": {"ranker": "listwise"}}
    run = do(Run.objects.get(id=api.post("/api/runs/", data, content_type="application/json").json()["id"]))
    assert api.get(f"/api/runs/{run.id}/").json()["wins"] == {"keeps-2": 3}
    assert api.get(f"/api/runs/{run.id}/picks/").json()["results"][0]["summaries"][0]["system"] == "keeps-2"


def test_costs_by_stage_add_up_over_attempts_and_show_what_the_cache_saved(queue, do, calls, owner):
    class Breaks(ScriptedEngine):
        def reply(self, request):
            if "Question: What" in request.prompt:
                raise UserError("Broken.")
            return super().reply(request)

    runs.resume(run := do(queue(), Breaks))
    calls.clear()
    run = do(run)
    rows = {(row["stage"], row["model"]): row for row in run.stages}
    writing = rows["Writing summaries and questions", "keeps-2"]
    assert run.state == "done" and writing["requests"] > writing["calls"] == 6
    assert rows["Answering from the summaries", "keeps-1"]["calls"] == sum(
        model == "keeps-1" and "Question: What" in request.prompt and not hasattr(request, "options")
        for model, request in calls
    )
    for cost in ("requests", "calls"):
        assert sum(row[cost] for row in run.stages) == run.usage[cost]
    assert "Cost by stage" in owner.get(run.get_absolute_url()).text
    assert {row["calls"] for row in do(queue()).stages} == {0}
