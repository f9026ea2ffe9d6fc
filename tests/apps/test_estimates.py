import json

import pytest

from apps.pipeline import estimates, runs
from apps.pipeline.models import Run
from secondread.errors import UserError
from secondread.quartz.cost import full_calls
from secondread.quartz.settings import PRESETS

MODELS = ["keeps-1", "keeps-2"]


@pytest.fixture
def corpus(load):
    return load({"id": n, "language": "en", "dialogue": f"A: day is {n}\nB: size is x{n}"} for n in range(6)).corpus


def test_the_papers_settings_come_to_its_number_of_calls():
    assert full_calls(PRESETS["paper"].settings) == 2490


def test_a_cold_run_with_the_same_settings_sets_the_pace(corpus, do):
    request = {"method": "quartz", "corpus": corpus, "models": MODELS}
    first = estimates.estimate(**request, limit=2)
    assert (first.dialogues, first.seconds, first.based_on) == (2, None, None)
    cold = do(runs.create_run(**request, limit=2))
    assert cold.usage["requests"] <= first.full_calls
    Run.objects.update(seconds=40)
    do(runs.create_run(**request, limit=2))

    found = estimates.estimate(**request, options={"seed": 1})
    assert str(found) == f"Dialogues: 6. Going by run {cold.id}, about {3 * cold.usage['calls']} model calls and 2 min."
    assert estimates.estimate(**request, options={"questions": 3}).based_on is None


def test_the_command_and_the_form_estimate_and_queue_nothing(corpus, command, owner):
    found = json.loads(command("run", "quartz", "--corpus", "calls", "--estimate", "--json"))
    assert (found["full_calls"], found["seconds"]) == (6 * (3 + 2 * 8 + 2 * 8), 180)
    form = {"corpus": corpus.id, "method": "summarise", "models": "a,b", "limit": 5}
    assert "Dialogues: 5. Up to 10 model calls." in owner.post("/runs/estimate/", form).text
    assert owner.post("/runs/estimate/", form | {"limit": "x"}).text == ""
    with pytest.raises(UserError, match="quartz, select, summarise"):
        command("run", "judge", "--corpus", "calls", "--estimate")
    assert not Run.objects.exists()
