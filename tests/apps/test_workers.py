"""Several workers in one process: a second one does its part while the first is in mid-shard."""

import json
import os
from datetime import timedelta
from types import SimpleNamespace

import psutil
import pytest
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from apps.catalogue import adding, trials
from apps.core.accounts import ensure_account
from apps.corpus.models import Summary
from apps.pipeline import claims, execution, kept, kinds, planning, runs, scheduling, work, workers, working
from apps.pipeline.models import CachedReply, Claim, Run, Worker
from apps.pipeline.replies import DatabaseCache
from apps.pipeline.tracking import Tracker
from secondread.engines.base import Draft, NotEnoughMemory, Reply
from secondread.engines.endpoint import client
from secondread.engines.hub import ModelFiles
from secondread.engines.pool import Pool
from secondread.engines.tuning import Tuning
from tests import faithful, meeting_pages, samples
from tests.scripted import ScriptedEngine, locate
from tests.stand_in import StandIn

LONG_AGO = timedelta(hours=1)


def facts(count):
    return [{"id": n, "language": "en", "dialogue": f"A: day is {n}\nB: size is big"} for n in range(count)]


def elsewhere(**fields):
    return Worker.objects.create(**{"host": "ward", "pid": 1, "queues": ["cpu"], "seen_at": timezone.now()} | fields)


def now_of(run):
    return runs.with_counts().get(id=run.id)


@pytest.fixture
def other():
    return elsewhere()


@pytest.fixture
def queue(load):
    def queue(method="summarise", models=("keeps-1",), corpus="calls", count=12, **options):
        return runs.create_run(method=method, corpus=load(facts(count), corpus).corpus, models=models, options=options)

    return queue


@pytest.fixture
def meanwhile(monkeypatch):
    """Each happens as a shard of the run begins, whoever has taken it. Returns the sizes of all the shards."""

    def meanwhile(run, *happenings):
        kind, waiting, sizes = import_string(kinds.WORK[run.method]), list(happenings), []
        usual = kind.do

        def do(self, shard):
            sizes.append(len(shard))
            if waiting:
                waiting.pop(0)()
            return usual(self, shard)

        monkeypatch.setattr(kind, "do", do)
        return sizes

    return meanwhile


def started(method, load):
    if method == "meeting":
        return meeting_pages.started()
    records, models, options = {
        "quartz": (facts(12), ["keeps-1", "keeps-2"], {}),
        "judge": (samples.graded(4, "ab"), ["keeps-1"], {}),
        "faithful": (faithful.records(15), ["keeps-2"], {"ways": "pipeline"}),
    }[method]
    return runs.create_run(method=method, corpus=load(records).corpus, models=models, options=options)


@pytest.mark.parametrize("method", ["quartz", "judge", "faithful", "meeting"])
def test_two_workers_give_what_one_does_and_set_up_once(method, load, do, other, meanwhile, calls, command, tmp_path):
    def outcome(*happenings):
        calls.clear()
        sizes = meanwhile(run, *happenings)
        done = do(run)
        stored = command("export", "--corpus", run.corpus.name), run.study and command("study", "export", run.study)
        trainings = sum(isinstance(request, Tuning) for _model, request in calls)
        rows = [line.split(",")[:4] for line in (stored[1] or "").splitlines()]
        return done.state, stored[0], sorted(rows), list(sizes), trainings

    def join():
        execution.execute(run.id, other)
        assert (now_of(run).state, now_of(run).waiting < now_of(run).dialogues) == ("running", True)

    run = started(method, load)
    with transaction.atomic():
        alone = outcome()
        transaction.set_rollback(True)
    for made in ("adapters", "c"):
        if (tmp_path / made).exists():
            (tmp_path / made).rename(tmp_path / f"earlier-{made}")
    assert outcome(join) == alone and alone[0] == "done"
    assert sum(row["calls"] for row in now_of(run).stages) == now_of(run).usage["calls"]


def test_nobody_joins_a_run_that_is_being_set_up_or_cannot_be_split(queue, do, worker, other, meanwhile):
    first = claims.take((run := queue("quartz")).id, worker)
    assert (scheduling.next_run(other), claims.take(run.id, other)) == (None, None)
    claims.give_up(first)
    tuning = runs.create_run(method="finetune", corpus=do(run).corpus)
    seen = []
    assert (meanwhile(tuning, lambda: seen.append(claims.take(tuning.id, other))), do(tuning).done) == ([12], 12)
    assert seen == [None]


def test_a_worker_taken_for_dead_stores_nothing_and_its_shard_is_done_once(queue, do, worker, other, meanwhile):
    def falls_silent():
        Worker.objects.filter(id=worker.id).update(seen_at=timezone.now() - LONG_AGO)
        workers.requeue_orphans()
        assert now_of(run).state == "queued"
        worker.save()
        claims.take(run.id, other)

    meanwhile(run := queue(), falls_silent)
    assert (do(run).state, Summary.objects.count()) == ("running", 0)
    claims.give_up(Claim.objects.get())
    assert (do(run).done, Summary.objects.count()) == (12, 12)


def test_cancelling_fences_every_worker(queue, do, other, meanwhile):
    meanwhile(run := queue(), lambda: execution.execute(run.id, other), lambda: runs.cancel(run))
    assert (do(run).state, Summary.objects.count(), Claim.objects.count()) == ("cancelled", 0, 0)


def test_a_run_that_keeps_killing_its_worker_fails_unless_it_gets_further(queue, do, meanwhile):
    def die_on_it(times):
        for _time in range(times):
            claims.take(run.id, elsewhere(seen_at=timezone.now() - LONG_AGO))
            workers.requeue_orphans()
        return now_of(run)

    run = queue()
    die_on_it(claims.MOST_DEATHS - 1)
    meanwhile(run, lambda: None, lambda: Claim.objects.all().delete())
    assert (do(run).done, die_on_it(claims.MOST_DEATHS - 1).state) == (2, "queued")
    assert "stopped 5 times in a row" in die_on_it(1).error


@pytest.mark.parametrize("fault", ["memory", "library"])
def test_a_worker_that_cannot_do_a_run_leaves_it_to_the_others(fault, queue, do, other, meanwhile, monkeypatch, owner):
    def too_large(files):
        raise NotEnoughMemory("It needs 90 GB.")

    def join():
        with monkeypatch.context() as patch:
            if fault == "memory":
                patch.setattr(execution, "open_pool", lambda _: Pool(locate=locate, load=too_large))
            else:
                patch.setattr(work, "version", lambda name: "99")
            execution.execute(run.id, other)
        assert scheduling.next_run(other) is None and scheduling.next_run(elsewhere()) == run

    meanwhile(run := queue(), join)
    assert (do(run).state, do(run).done) == ("done", 12)
    assert {"memory": "90 GB", "library": "versions are not"}[fault] in other.refusals[str(run.id)]
    page = owner.get("/runs/workers/").text
    assert "left it to the others" in page and "90 GB" not in page


def test_a_meeting_s_time_left_goes_by_the_parts_that_are_done(queue, worker, monkeypatch):
    run, clock = queue("meeting", count=1), SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("apps.pipeline.tracking.time", clock)
    (tracker := Tracker(claims.take(run.id, worker))).guess_pace()
    tracker.start_shard(1, 1)
    for now, done, left in ((10, 0, None), (130, 1, 480), (190, 1, 420), (310, 2, 450)):
        clock.monotonic = lambda now=now: now
        tracker.report("Writing summaries", "keeps-1", done, 5)
        assert now_of(run).progress["seconds_left"] == left


def test_the_pages_show_both_workers_and_the_time_left_allows_for_both(queue, worker, other, owner, api):
    def working_on(holder):
        tracker = Tracker(claims.take(run.id, holder))
        Claim.objects.update(alone=False, shard=[0, 0])
        tracker.guess_pace()
        tracker.start_shard(2, 12)
        return tracker

    run, waiting = queue(), queue(corpus="more")
    Run.objects.filter(id=waiting.id).update(queue="gpu")
    (first := working_on(worker)).report("Writing summaries", "keeps-1", 1, 2)
    alone = now_of(run).progress["seconds_left"]
    (second := working_on(other)).report("Choosing passages", "keeps-1", 0, 2)
    for tracker in (first, second):
        tracker.usage["calls"] += 1
        tracker.write()
    shared = now_of(run)
    assert shared.progress["seconds_left"] == pytest.approx(alone / 2, rel=0.1)
    assert (shared.progress["stage"], shared.usage) == ("Writing summaries", {"calls": 2})
    assert "2 workers share this run" in owner.get(run.get_absolute_url()).text
    page = owner.get("/runs/workers/").text
    assert all(text in page for text in ("ward", "Choosing passages", "a shard of 2", "worker --queues gpu"))
    cpu, gpu = api.get("workers/").json()["queues"]
    assert (cpu["workers"], cpu["running"], cpu["left"], gpu["queued"]) == (2, [run.id], 12, [waiting.id])


def test_a_worker_prefers_the_models_that_it_holds_but_starves_no_run(queue, worker, other):
    older, newer = queue(models=["keeps-1"]), queue(models=["keeps-2"], corpus="more")
    workers.note_loaded(worker, ["keeps-2"])
    assert (scheduling.next_run(worker), scheduling.next_run(other)) == (newer, older)
    Run.objects.filter(id=older.id).update(sent_at=timezone.now() - scheduling.PATIENCE)
    assert scheduling.next_run(worker) == older
    runs.cancel(older)
    assert scheduling.next_run(other) is None
    Run.objects.update(sent_at=timezone.now() - scheduling.GRACE)
    assert scheduling.next_run(other) == newer


def test_runs_that_pick_for_one_corpus_go_in_order(queue, worker, other):
    older, newer = queue("quartz", ["keeps-1"]), queue("quartz", ["keeps-2"])
    workers.note_loaded(worker, ["keeps-2"])
    assert scheduling.next_run(worker) == older
    claims.take(older.id, other)
    assert scheduling.next_run(worker) is None
    runs.cancel(older)
    assert scheduling.next_run(worker) == newer


def test_a_spare_worker_leaves_for_a_run_that_has_none_and_the_last_one_stays(queue, do, other, meanwhile):
    run, neglected = queue(count=20), queue(corpus="more")
    Run.objects.update(sent_at=timezone.now() - LONG_AGO)

    def join():
        execution.execute(run.id, other)
        assert (now_of(run).done, scheduling.next_run(other)) == (8, neglected)

    meanwhile(run, join)
    assert do(run).done == 20


def test_a_gpu_on_another_machine_gets_the_gpu_queue(queue, worker):
    run, worker.queues = queue(), ["cpu", "gpu"]
    Run.objects.update(queue="gpu")
    assert (planning.best_queue(), scheduling.next_run(worker)) == ("cpu", run)
    card = elsewhere(queues=["gpu"], has_gpu=True)
    assert (planning.best_queue(), scheduling.next_run(worker), scheduling.next_run(card)) == ("gpu", None, run)
    assert queue("quartz", models=[]).queue == "gpu"
    trials.ask("keeps-1", user=ensure_account("admin"))
    assert trials.last_trials()["keeps-1"].queue == "gpu"


def test_models_stay_loaded_until_they_are_unwanted_changed_or_idle(queue, worker, monkeypatch):
    events, revision, held = [], ["first"], kept.KeptModels(worker)

    class Watched(ScriptedEngine):
        def __init__(self, files):
            super().__init__(files, [])
            events.append(f"+{self.name}")

        def close(self):
            events.append(f"-{self.name}")

    def after(*models):
        events.clear()
        run = queue(models=models, corpus=f"calls-{Run.objects.count()}", count=3)
        assert working.work_once(worker, held) and now_of(run).done == 3
        return events

    found = {"locate": lambda name: ModelFiles(name, "", revision[0]), "load": Watched}
    monkeypatch.setattr(execution, "open_pool", lambda _: Pool(**found))
    assert after("keeps-1", "keeps-2") == ["+keeps-1", "+keeps-2"]
    assert after("keeps-2", "keeps-3") == ["-keeps-1", "+keeps-3"]
    revision[0] = "second"
    assert after("keeps-2") == ["-keeps-3", "-keeps-2", "+keeps-2"]
    assert not working.work_once(worker, held) and Worker.objects.get().loaded == ["keeps-2"]
    monkeypatch.setattr(kept, "IDLE_SECONDS", -1)
    working.work_once(worker, held)
    assert (events[-1], Worker.objects.get().loaded) == ("-keeps-2", [])


def test_a_pid_counts_only_among_processes_that_see_each_other(worker):
    born = psutil.Process().create_time() - psutil.boot_time()
    here = {"host": worker.host, "pid": os.getpid(), "born": born, "process_table": workers.process_table()}
    silent, container = {"seen_at": timezone.now() - LONG_AGO}, {"process_table": "another"}
    after_a_sleep, in_a_container = elsewhere(**here | silent), elsewhere(**here | container | {"pid": 2**22 + 1})
    elsewhere(**here | container | silent)
    elsewhere(**here | {"born": born - 60})
    assert workers.alive() == [worker, after_a_sleep, in_a_container]


def test_the_shared_cache_gives_back_what_it_got_and_goes_with_its_corpus(load):
    corpus = load(facts(1)).corpus
    cache, reply = DatabaseCache(corpus.id), Reply("é\0", (0.1,), drafts=(Draft("a", "beam"),), counts=(1,), room=0)
    cache.put("key", reply)
    cache.put("key", reply)
    assert (cache.get("key"), cache.get("key").drafts[0].source, cache.get("other")) == (reply, "beam", None)
    corpus.delete()
    assert not CachedReply.objects.exists()


def test_an_endpoint_that_hangs_fails_the_run_with_the_reason_and_it_resumes(queue, worker, monkeypatch, command):
    async def no_pause(seconds):
        pass

    def hang(prompt):
        if "day is 5" in prompt:
            server.closing.wait()

    monkeypatch.setattr(client, "sleep", no_pause)
    with StandIn(says=hang) as server:
        adding.add({"source": server.url, "served_model": "keeps-2", "name": "near", "timeout": 1}, user=None)
        execution.execute((run := queue(models=["near"])).id, worker)
        assert (now_of(run).state, now_of(run).done) == ("failed", 2)
        assert "near did not reply within 1 seconds" in now_of(run).error
        server.says = None
        server.requests.clear()
        runs.resume(run)
        execution.execute(run.id, worker)
        assert sum("size is big" in prompt for prompt in server.prompts) == 3
    lines = map(json.loads, command("export", "--corpus", "calls").splitlines())
    assert [line["summaries"] for line in lines] == [{"near": f"day is {n}. size is big."} for n in range(12)]
