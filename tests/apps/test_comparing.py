import csv
import io
import json
import random
import re
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest
from sacrebleu.metrics.bleu import BLEU

from apps.annotation import people
from apps.annotation.results import report as study_report
from apps.catalogue import adding
from apps.core.accounts import ensure_account
from apps.corpus.queries import dialogue_lines
from apps.pipeline import runs
from apps.pipeline.comparing import measures, pools
from apps.pipeline.comparing.report import Comparison
from apps.pipeline.comparing.scope import Scope
from apps.pipeline.models import Run
from apps.site.removal import remove_corpus
from secondread.errors import UserError
from secondread.metrics import bleu, kept
from secondread.metrics.scoring import score
from secondread.prompts import built_in
from secondread.quartz.edits import Advice, Edit, key_of
from secondread.quartz.method import Quartz
from secondread.quartz.settings import Settings, all_parts
from secondread.quartz.subpools import Subpools, narrowed, subpools
from secondread.records import Dialogue
from tests.scripted import Reply, ScriptedEngine, scripted_pool

MODELS = ["keeps-1", "keeps-2", "keeps-3"]


class Quirky(ScriptedEngine):
    """Each asker has its own questions, some of them shared. keeps-3 fails to summarise day 0."""

    def reply(self, request):
        found = super().reply(request)
        if request.pattern:
            skipped = ["day", "size", "colour"][int(self.name[6]) - 1]
            return Reply(re.sub(rf"Q: What about {skipped}\?\n.*\n", "", found.text))
        return Reply("") if self.name == "keeps-3" and found.text.startswith("day is 0.") else found


class Erratic(Quirky):
    """Its answers and verdicts differ from the other models', but never from one time to the next."""

    def reply(self, request):
        draw = random.Random(self.name + request.prompt)
        if request.order:
            return Reply(" ".join(draw.sample(request.order, len(request.order))))
        if "Question: What" in request.prompt:
            fails = self.name == "keeps-2" and "big1" in request.prompt
            return Reply(error="too long") if fails else Reply(draw.choice(["one", "two", "six", "n/a"]))
        return super().reply(request)

    def score(self, requests):
        for index, request in enumerate(requests):
            yield index, Reply(probabilities=(random.Random(self.name + request.prompt).random(), 0.5, 0, 0))


def line(n, split="", **summaries):
    talk = {"id": n, "language": "en", "split": split, "dialogue": f"A: day is {n}\nB: size is big\nA: colour is red"}
    return talk | {"summaries": {"reference": f"day is {n}. size is big." + " Truly." * n} | summaries}


def compared(corpus, user=None, **choice):
    Comparison(Scope(corpus, **choice)).start("overlap")
    return Comparison(Scope(corpus, **choice)).document(user)


def rows(table):
    return {row["system"]: row for row in table["rows"]}


@pytest.fixture
def picked(load, do):
    corpus = load([line(n, reference2=f"colour is red on day {n}") for n in range(4)]).corpus
    return do(runs.create_run(method="quartz", corpus=corpus, models=MODELS), Quirky)


def test_scores_are_those_of_the_score_command_with_a_failed_summary_as_empty(picked):
    found = compared(picked.corpus)
    [table] = found["scores"]
    lines = dialogue_lines(picked.corpus)
    dialogues = [Dialogue(d["id"], [], language="en", summaries={"keeps-3": ""} | d["summaries"]) for d in lines]
    for difference in table["differences"]:
        expected = score(dialogues, "quartz", against=difference["against"])
        assert difference["metrics"] == {key: each.as_json() for key, each in expected.differences.items()}
    for name, row in rows(table).items():
        assert row["metrics"] == {key: each.as_json() for key, each in score(dialogues, name).values.items()}
    assert table["signatures"] == expected.signatures
    assert [(name, row["empty"], row["words"]) for name, row in rows(table).items()][:3] == [
        ("keeps-1", 0, 3),
        ("keeps-2", 0, 6),
        ("keeps-3", 1, 6.75),
    ]
    wins = found["wins"]
    assert {name: rate["wins"] for name, rate in wins["writers"].items()} == {"keeps-1": 0, "keeps-2": 1, "keeps-3": 3}
    assert wins["writers"]["keeps-3"]["low"] < 0.75 == wins["writers"]["keeps-3"]["value"]
    assert sum(rate["wins"] for rate in wins["responders"].values()) == 11


def test_a_tuned_model_is_scored_beside_its_base_and_never_on_what_it_learnt(load, do):
    corpus = load([*(line(n, "train") for n in range(1, 5)), line(5, "test"), line(6, "test")]).corpus
    do(runs.create_run(method="quartz", corpus=corpus, models=MODELS[:2], options={"split": "train"}))
    tuned = do(runs.create_run(method="finetune", corpus=corpus, options={"references": 0.25})).adapter
    load([line(1, "test") | {"id": "again"}])  # Any earlier, and it would have kept its copy from being learnt.
    do(runs.create_run(method="summarise", corpus=corpus, models=[tuned, "keeps-2"]))
    found = compared(corpus)
    assert [(list(rows(table)), table["dialogues"]) for table in found["scores"]] == [
        (["keeps-1", "keeps-2", "quartz"], 4),
        (["keeps-2", tuned], 2),
    ]
    assert found["scores"][1]["left_out"] == [{"cause": "trained", "system": tuned, "dialogues": 5}]
    assert [(d["system"], d["against"]) for d in found["scores"][1]["differences"]] == [(tuned, "keeps-2")]
    assert found["tuned"][0]["examples"] == {"picks": 3, "references": 1, "experts": 0}
    assert compared(corpus, systems=[tuned, "quartz"])["scores"] == []

    again = do(runs.create_run(method="quartz", corpus=corpus, models=[tuned, "keeps-1"]))
    found = compared(corpus, systems=[again.system.name])
    assert (found["scores"][0]["dialogues"], found["wins"]["trained"]) == (2, 5)


def test_a_tuned_model_finds_its_base_under_the_name_that_it_was_added_with(load, do):
    corpus = load([line(1, "train"), line(2, "test")]).corpus
    adding.add({"source": "acme/keeps-2", "name": "keeps-2-mine"}, user=None)
    do(runs.create_run(method="quartz", corpus=corpus, models=["keeps-1", "keeps-2-mine"]))
    tuned = do(runs.create_run(method="finetune", corpus=corpus)).adapter
    do(runs.create_run(method="summarise", corpus=corpus, models=[tuned]))
    pairs = [(d["system"], d["against"]) for table in compared(corpus)["scores"] for d in table["differences"]]
    assert (tuned, "keeps-2-mine") in pairs


@pytest.mark.parametrize(("ranker", "trial"), [("listwise", 0), ("probability", 0), ("probability", 2)])
def test_each_subpool_picks_as_a_run_of_only_its_members_would(ranker, trial):
    turns = [[{"speaker": "A", "text": f"day is {n}. size is big{n}. colour is red{n}."}] for n in range(6)]
    dialogues = [Dialogue(str(n), own, language="en") for n, own in enumerate(turns)]
    key = key_of("What about colour?")
    advice = [Advice(), Advice(edits=[Edit(key, dropped=True)]), Advice(edits=[Edit(key, weight=Fraction(9))])] * 2
    authors, groups, calls = {model: model for model in MODELS}, subpools(MODELS, 0), []

    def method(kind, models, pool=None):
        pool = pool or scripted_pool(calls, engine=Erratic)
        return kind(pool, Settings(**all_parts(*models), ranker=ranker, shuffles=3, trial=trial), built_in("everyday"))

    expected = [[each.winner for each in method(Quartz, own).run(dialogues, advice=advice)] for own in groups]
    whole = (quartz := method(Quartz, MODELS)).run(dialogues, advice=advice)
    calls.clear()
    assert method(Subpools, MODELS).picks(whole, authors, [MODELS]) == [[each.winner] for each in whole]
    assert calls == []
    found = method(Subpools, MODELS, quartz.pool).picks(whole, authors, groups)
    assert [list(own) for own in zip(*found, strict=True)] == expected
    assert trial or not [request for _, request in calls if not getattr(request, "order", True)]


def test_bleus_replicates_are_sacrebleus():
    counts = np.random.default_rng(0).integers(0, 4, (300, 10))
    counts[:, 8] += 1  # A summary that matches anything has a length.
    expected = [BLEU.compute_bleu(r[:4], r[4:8], r[8], r[9], smooth_method="exp").score for r in counts.tolist()]
    assert bleu.tallied(counts, ["en"])["bleu"].statistic(counts) == pytest.approx(expected)


def test_helpers_stay_an_empty_part_is_borrowed_and_large_pools_are_sampled():
    settings = Settings(writers=("a", "b", "c"), askers=("a",), responders=("t5",), judges=("a", "b", "t5"))
    smaller = narrowed(settings, {name: name for name in "abc"}, "bc")
    assert (smaller.askers, smaller.responders, smaller.judges) == (("a",), ("t5",), ("b", "t5"))
    assert len(subpools("abcdef", 0)) == 63
    many = subpools([str(n) for n in range(30)], 0)
    assert (len(many), len(set(many)), len(many[-1])) == (30 + 28 * 20 + 1, len(many), 30)


def test_subpools_reuse_the_run_resume_and_leave_the_corpus_alone(picked, do, calls, monkeypatch):
    corpus, before = picked.corpus, list(dialogue_lines(picked.corpus))
    calls.clear()
    run, store = pools.start(Scope(corpus)), pools.SubpoolWork.store
    with monkeypatch.context() as patch:
        patch.setattr(pools.SubpoolWork, "store", lambda *given: (store(*given), runs.cancel(run)))
        assert (do(run, Quirky).state, len(pools.lacking(Scope(corpus)))) == ("cancelled", 2)
    assert do(pools.start(Scope(corpus)), Quirky).id == run.id
    assert (calls, list(dialogue_lines(corpus)), corpus.systems.count()) == ([], before, 6)

    found = compared(corpus)
    sizes, scored = found["pool_size"], rows(found["scores"][0])
    by_members = {" ".join(each["members"]): each["metrics"] for each in sizes["subpools"]}
    for members, system in [*zip(MODELS, MODELS, strict=True), (" ".join(MODELS), "quartz")]:
        assert by_members[members]["bleu"] == scored[system]["metrics"]["bleu"]["value"]
    assert [each["metrics"]["same_pick"]["mean"] for each in sizes["sizes"]] == pytest.approx([100 / 3, 200 / 3, 100])
    assert sizes["sizes"][0]["metrics"]["same_pick"]["sd"] == pytest.approx(31.18, abs=0.01)
    assert sizes["calls"]["made"] == 0 < min(sizes["calls"][kind] for kind in ("cached", "answers", "summaries"))
    remove_corpus(corpus, ensure_account("owner"))
    assert not Run.objects.exists()


def test_without_references_or_a_cache_a_select_run_still_has_wins_and_pools(load, do, calls, tmp_path, owner):
    summaries = {"short": "day is 1.", "long": "day is 1. size is big."}
    corpus = load([line(1) | {"id": n, "summaries": summaries} for n in "ab"]).corpus
    do(runs.create_run(method="select", corpus=corpus, models=["keeps-1", "guesses"]))
    for file in tmp_path.glob("c*"):
        file.unlink()
    calls.clear()
    url = f"/corpora/{corpus.id}/comparison/"
    assert owner.post(url, {"work": "subpools"}).status_code == 302
    do(Run.objects.get(method="subpools"))
    page = owner.get(url)
    assert "have no reference summaries" in page.text and "Picked most often, on 2 dialogues: long" in page.text
    sizes = page.context["found"]["pool_size"]
    same = {" ".join(each["members"]): each["metrics"]["same_pick"] for each in sizes["subpools"]}
    assert same == {"long": 100, "short": 0, "long short": 100}
    assert (calls, sizes["helpers"], sizes["calls"]["rankings"] > 0) == ([], ["keeps-1", "guesses"], True)


def test_a_large_corpus_is_scored_by_the_worker_once_and_again_for_a_new_reference(load, do, owner, monkeypatch):
    monkeypatch.setattr(measures, "_AT_ONCE", 0)
    corpus = load([line(n, mine="colour is red") for n in range(3)]).corpus
    url = f"/corpora/{corpus.id}/comparison/"
    assert 'hx-trigger="load"' in owner.get(url).text and not corpus.runs.exists()
    assert "no scores yet" in owner.get(url + "scores.csv", follow=True).text
    for _ in range(2):
        assert owner.post(url, {"work": "overlap"}, headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    run = corpus.runs.get()
    assert "0 of 3" in owner.get(url).text and "0 of 3" in owner.get(f"/runs/{run.id}/progress/").text
    do(run)
    assert owner.get(f"/runs/{run.id}/progress/")["HX-Refresh"] == "true"
    assert "ROUGE, BLEU" in owner.get(run.get_absolute_url()).text
    assert Comparison(Scope(corpus)).start("overlap") is None

    load([line(0, reference2="colour is red")])
    assert do(Comparison(Scope(corpus)).start("overlap")).done == 1
    assert compared(corpus)["scores"][0]["rows"][0]["metrics"]["rouge2"]["value"] == pytest.approx(100 / 3)

    asked = []
    monkeypatch.setattr(kept, "similarity", lambda cases, *_: (asked.extend(cases), ([[0.5]] * len(cases), "m"))[1])
    do(Comparison(Scope(corpus)).start("bertscore"))
    assert (len(asked), compared(corpus)["scores"][0]["rows"][0]["metrics"]["bertscore"]["value"]) == (6, 50)


def test_bertscore_fails_in_its_own_process_with_the_cause(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(UserError, match="BERTScore needs a model"):
        kept.similarity([kept.Case("a", ("b",), "en")], print, lambda: None)


def test_judges_scores_match_the_study_and_are_only_for_those_who_may_read_it(graded_study, do, outsider):
    study, user = graded_study("likert", name="secret study"), ensure_account("outsider")
    run = runs.create_run(method="judge", corpus=study.corpus, models=["keeps-1"], options={"study": study.name})
    assert compared(study.corpus)["judges"] == []
    do(run)
    [table] = compared(study.corpus)["judges"]
    for scale, own in study_report(study)["questions"].items():
        for system, expected in own["judges"]["keeps-1"]["weighted_means"].items():
            assert rows(table)[system]["scores"][scale] == pytest.approx(expected)

    def seen():
        urls = (f"/corpora/{study.corpus_id}/comparison/{name}" for name in ("", "judges.csv", "judges.tex"))
        return [b"secret study" in outsider.get(url).getvalue() for url in urls]

    assert seen() == [False] * 3
    people.add_account(study, user, role="analyst")
    assert seen() == [True] * 3


def test_files_keep_names_as_text_and_bad_choices_name_their_cause(load, do, api, command, owner, tmp_path):
    odd = r"=1+1_&%\input{x}<i>"
    corpus = load([line(n, **{odd: f"day is {n}.", "b": "size is big."}) for n in range(2)]).corpus
    do(runs.create_run(method="select", corpus=corpus, models=["keeps-1"]))
    url = f"corpora/{corpus.id}/comparison/"
    do(Run.objects.get(id=api.post(url, work="subpools").json()["pending"]["subpools"]["run"]))
    found = json.loads(command("compare", "--corpus", "calls", "--subpools", "--json"))
    assert found == api.get(url).json() and list(found["pending"]) == ["bertscore"]
    sheet = list(csv.DictReader(io.StringIO(api.get(url + "comparison.csv").getvalue().decode())))
    [cell] = [row for row in sheet if (row["table"], row["of"], row["measure"]) == ("scores", f"'{odd}", "rougeL")]
    assert float(cell["value"]) == rows(found["scores"][0])[odd]["metrics"]["rougeL"]["value"]
    assert {"differences", "wins", "subpools", "pool_size"} < {row["table"] for row in sheet}
    french = owner.get(f"/{url}", headers={"Accept-Language": "fr"}).text
    assert "<i>" not in french and "Taux de victoire" in french

    for query, cause in (("split=dev", "no split"), ("systems=reference", "Leave it out"), ("run=99", "Run 99")):
        assert cause in api.get(f"{url}?{query}").json()["detail"]
        assert "Select a valid choice" in owner.get(f"/{url}?{query}").text
    command("compare", "--corpus", "calls", "--output", tmp_path / "tables.tex")
    assert r"=1+1\_\&\%\textbackslash{}input\{x\}" in (tmp_path / "tables.tex").read_text()
    if shutil.which("pdflatex"):
        paper = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\input{tables}\end{document}"
        subprocess.run(["pdflatex", "-halt-on-error", "-draftmode", paper], cwd=tmp_path, check=True)
