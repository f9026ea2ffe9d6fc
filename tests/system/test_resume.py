"""Runs under faults, with real workers. docs/workers.md gives the counts."""

import json
import re
import signal
import subprocess
import threading
from collections import Counter
from contextlib import closing

import pytest
from celery import Celery
from redis import Redis

from tests.samples import SMALL_T5
from tests.stand_in import StandIn
from tests.system.site import Visitor, eventually

DIALOGUES = 26
STALLS = {"5": "the worker", "13": "Redis", "21": "the worker"}
"""What is killed while the endpoint is writing about each of these days."""


def facts(count):
    return [{"id": n, "language": "en", "dialogue": f"A: day is {n}\nB: size is big"} for n in range(count)]


def value(site, sql):
    return site.query(sql)[0][0]


def state(site, run):
    return value(site, f"SELECT state FROM pipeline_run WHERE id = {run}")


@pytest.fixture
def start_worker(site):
    started = []

    def start_worker():
        started.append(subprocess.Popen([*site.program, "worker"], env=site.environment, cwd=site.folder))
        return started[-1]

    yield start_worker
    for process in started:
        process.kill()
        process.wait()


def deliver(redis, times):
    with Celery(broker=redis.url, set_as_current=False) as sender:
        for _again in range(times):
            sender.send_task("celery_worker.app.look_for_work", queue="cpu", task_id="the-same")


def holders(site):
    """The pid of the worker that has each dialogue in its shard."""
    days = dict(
        site.query("SELECT s.id, external_id FROM pipeline_selection s JOIN corpus_document d ON d.id = document_id")
    )
    shards = site.query(
        "SELECT pid, CAST(shard AS TEXT) FROM pipeline_claim JOIN pipeline_worker w ON w.id = worker_id"
    )
    return {days[id_]: pid for pid, shard in shards for id_ in json.loads(shard)}


def test_two_workers_give_what_one_does_though_they_and_redis_are_killed(site, redis, start_worker):
    stalled, released = set(), {day: threading.Event() for day in STALLS}

    def stall(prompt):
        if (day := re.search(r"A: day is (\d+)", prompt)) and day[1] in STALLS:
            stalled.add(day[1])
            released[day[1]].wait(120)

    def about_days():
        return Counter(prompt for prompt in server.prompts if "A: day is" in prompt)

    site.use(redis=redis)
    arguments = ["run", "quartz", "--corpus", "calls", "--models", "keeps-1,keeps-2", "--set", "questions=2"]
    with StandIn(models=("keeps-1", "keeps-2")) as server, closing(Redis.from_url(redis.url)) as broker:
        for model in server.models:
            site.run("models", "add", server.url, "--served-model", model, "--concurrency", 1)
        site.load(facts(DIALOGUES))
        site.run("import", "calls.jsonl", "--corpus", "alone")
        assert site.run(*arguments, "--corpus", "alone", "--wait")["picked"] == DIALOGUES  # With no worker up.
        needed = about_days()
        for file in site.home.glob("replies.sqlite3*"):
            file.unlink()
        server.requests.clear()
        server.says = stall

        run = site.run(*arguments)["id"]
        deliver(redis, times=10)
        workers = {process.pid: process for process in (start_worker(), start_worker())}
        eventually(lambda: {"5", "13"} <= stalled and not broker.llen("cpu"))
        assert holders(site)["5"] != holders(site)["13"]
        for day, victim in STALLS.items():
            eventually(lambda day=day: day in stalled)
            if victim == "Redis":
                redis.kill()
            else:
                workers.pop(holders(site)[day]).kill()
                fresh = start_worker()
                workers[fresh.pid] = fresh
            released[day].set()
        eventually(lambda: state(site, run) == "done")

        assert site.run("export", "--corpus", "calls") == site.run("export", "--corpus", "alone")
        assert value(site, "SELECT COUNT(*) FROM pipeline_entry") == 2 * 2 * DIALOGUES
        assert value(site, "SELECT COUNT(*) FROM pipeline_qapair") == 2 * 2 * DIALOGUES
        # Each killed worker was waiting for one reply, and at worst had yet to cache the one before.
        assert 2 <= (about_days() - needed).total() <= 4

        redis.start()
        deliver(redis, times=2)
        eventually(lambda: not broker.llen("cpu"))
        for process in workers.values():
            process.terminate()
            process.wait()
        assert value(site, "SELECT COUNT(*) FROM pipeline_worker") == 0


def test_a_real_model_that_is_killed_goes_on_and_is_kept_for_the_next_run(site, redis):
    def models():
        return site.running("secondread.engines.child")

    site.use(redis=redis)
    site.load(facts(18))
    visitor = Visitor(site.start())
    site.run("run", "summarise", "--corpus", "calls", "--models", SMALL_T5, "--limit", 16)
    [first] = eventually(models)
    eventually(lambda: site.query("SELECT 1 FROM corpus_summary"))
    first.kill()
    assert state(site, 1) == "running"
    eventually(lambda: state(site, 1) == "done")
    [second] = models()
    assert second != first and value(site, "SELECT COUNT(*) FROM corpus_summary") == 16
    assert "flan-t5-small" in visitor.get("/runs/workers/").text

    redis.process.send_signal(signal.SIGSTOP)  # It accepts connections, and answers none.
    visitor.get("/runs/new/?corpus=1")
    assert "Run 2" in visitor.post(corpus=1, method="summarise", models=SMALL_T5).text
    eventually(lambda: state(site, 2) == "done")
    assert (models(), value(site, "SELECT COUNT(*) FROM corpus_summary")) == ([second], 18)
    assert not [f for each in site.processes() if each != second for f in each.memory_maps() if "libtorch" in f.path]
