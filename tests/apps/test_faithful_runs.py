import json

import pytest

from apps.corpus.models import Summary
from apps.pipeline import adapters, runs
from apps.pipeline.experiments.models import Drafting
from apps.site.removal import remove_corpus
from secondread.engines.base import Draw
from secondread.engines.tuning import Tuning
from secondread.errors import UserError
from secondread.faithful.records import Outcome
from secondread.records import transcript
from tests.faithful import TOPICS, records


@pytest.fixture
def start(load):
    def start(lines=None, corpus=None, models=("keeps-2",), **options):
        return runs.create_run(method="faithful", corpus=corpus or load(lines).corpus, models=models, options=options)

    return start


def outcomes(run):
    return [Outcome(**each.outcome) for each in Drafting.objects.filter(selection__run=run)]


def asked(calls, kind):
    return [(name, request) for name, request in calls if isinstance(request, kind)]


def test_it_trains_each_way_and_selects_against_the_invented_number(start, do, calls, command):
    run = do(start(records(30)))
    assert (run.state, run.dialogues, run.experiment.drawn) == ("done", 6, ["dev", "test"])
    assert [system.name for system in run.candidates.order_by("id")] == [
        "plain", "plain-nehr", "plain-kl", "plain-nehr-kl", "multitask", "oracle", "oracle-predicted",
        "pipeline", "pipeline-nehr", "pipeline-kl", "pipeline-nehr-kl",
    ]  # fmt: skip
    lines = [json.loads(line) for line in command("export", "--corpus", "calls").splitlines()]
    tested = [line for line in lines if "plain" in line["summaries"]]
    assert sorted(line["label"] for line in tested) == sorted([*TOPICS] * 2)
    for line in tested:
        assert line["selected"] == "plain-nehr-kl"
        assert "987" in line["summaries"]["plain"]
        assert TOPICS[line["label"]] in (picked := line["summaries"]["plain-nehr-kl"])
        assert "987" not in picked
        assert line["summaries"]["multitask"].startswith("Topic is")

    # Every predicted type is right here, so the pipeline has the oracle's examples, and shares its model.
    plain, multitask, oracle = (tuning for _, tuning in asked(calls, Tuning))
    assert (len(plain.examples), len(plain.validation)) == (21, 3)
    seen = " ".join(each.prompt for each in (*plain.examples, *plain.validation))
    assert not any(transcript(line["turns"]) in seen for line in tested)
    assert not any(label in seen for label in TOPICS)
    assert {each.reply.split()[0] for each in multitask.examples} == set(TOPICS)
    assert {each.prompt.split()[1] for each in oracle.examples} == set(TOPICS)
    assert run.experiment.trainings["plain"]["validation"] == [2.0, 1.5, 1.7]


def test_a_copy_of_a_test_dialogue_is_left_out_with_a_note(start, do):
    tested = records(14, split="test")[-2:]
    run = do(start([*records(12, split="train"), tested[0] | {"id": "copy", "split": "train"}, *tested], ways="plain"))
    assert [each.document.external_id for each in run.selections.order_by("id")] == ["call-12", "call-13"]
    assert sum(map(len, run.experiment.roles.values())) == 12
    assert run.experiment.notes[0].startswith("1 dialogue was left out, as it is a copy")


def test_only_the_oracle_is_told_a_tested_dialogue_s_true_type(start, do, calls):
    lines = records(12, split="train") + records(13, split="test")[-1:]
    lines[-1]["label"] = "unheard-of"
    [outcome] = outcomes(do(start(lines)))
    given = {way: drafts.given_type for way, drafts in outcome.ways.items()}
    assert given == {
        "plain": "",
        "multitask": "",
        "oracle": "unheard-of",
        "oracle-predicted": "lost",
        "pipeline": "lost",
    }
    assert sum("unheard-of" in request.prompt for _, request in asked(calls, Draw)) == 1


def test_another_run_uses_the_same_models_until_the_corpus_goes(start, do, calls, django_capture_on_commit_callbacks):
    first = do(start(records(15), ways="plain"))
    second = do(start(corpus=first.corpus, ways="plain", candidates=2))
    assert len(asked(calls, Tuning)) == 1
    assert [system.name for system in second.candidates.order_by("id")][:2] == ["plain", "plain-nehr-2"]
    assert adapters.names() == [f"keeps-2-plain-tuned-{first.id}"]
    with django_capture_on_commit_callbacks(execute=True):
        remove_corpus(first.corpus, None)
    assert adapters.names() == []


def test_with_no_call_types_nehr_selects_alone_and_the_run_says_so(start, do):
    run = do(start(records(15, label="")))
    assert (run.state, run.system.name) == ("done", "plain-nehr")
    assert "NEHR alone" in run.experiment.notes[0]
    assert not run.system.summaries.filter(text__contains="987").exists()


def test_with_no_references_a_model_is_instructed_and_every_dialogue_summarised(start, do, calls):
    lines = records(9, summaries={})
    lines[0]["turns"][0]["text"] += " ENDLESS"
    run = do(start(lines))
    assert (run.done, run.failed, asked(calls, Tuning)) == (8, 1, [])
    assert list(run.experiment.systems) == ["plain", "oracle", "pipeline"]
    assert "limit is 512" in run.selections.first().problems[0]
    assert any("is about: route" in request.prompt for _, request in asked(calls, Draw))


def test_it_selects_among_stored_summaries_with_no_model(start, do, calls):
    lines = records(12)
    for number, line in enumerate(lines):
        own = line["summaries"]
        own |= {"wrong": f"Topic is {TOPICS[line['label']]}. Bus is {700 + number}.", "right": own["reference"]}
        own["vague"] = "Mood is calm."
    run = do(start(lines, models=(), systems="wrong,vague,right"))
    assert (run.done, calls) == (12, [])
    winners = {
        rule: set(Summary.objects.filter(system=system).values_list("parent__system__name", flat=True))
        for rule, system in run.experiment.systems["stored"].items()
    }
    assert (winners["nehr"], winners["nehr-kl"]) == ({"vague"}, {"right"})


@pytest.mark.parametrize(
    ("size", "options", "message"),
    [
        (5, {"train": "true"}, "Training needs 10 dialogues"),
        (15, {"split": "train"}, "learns from"),
        (15, {"ways": "plain,fancy"}, "ways 2"),
        (15, {"systems": "reference"}, "one model, or stored systems"),
    ],
)
def test_a_run_that_cannot_work_is_refused(start, size, options, message):
    with pytest.raises(UserError, match=message):
        start(records(size, split="train"), **options)
