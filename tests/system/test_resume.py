"""Runs on real models, through Celery and through the command alone."""

import json
import sqlite3
from contextlib import closing

from tests.samples import SMALL_CHAT_MODEL, SMALL_T5
from tests.system.site import Visitor, eventually

TALKS = [
    {"id": town, "language": "en", "dialogue": f"Anna: Where are you going?\nTom: To {town}, on Friday, by train."}
    for town in ("Lyon", "Oslo", "Rome", "Bern")
]


def query(site, database, sql):
    with closing(sqlite3.connect(site.home / f"{database}.sqlite3", timeout=30)) as connection:
        return connection.execute(sql).fetchall()


def test_a_run_resumes_after_kill_9_without_redoing_finished_work(site):
    site.load(TALKS)
    visitor = Visitor(site.start())
    parts = ["--set", f"responders={SMALL_T5}", "--set", f"judges={SMALL_T5}", "--set", "questions=2"]
    arguments = ["run", "quartz", "--corpus", "calls", "--models", f"{SMALL_CHAT_MODEL},{SMALL_T5}", *parts]
    site.run(*arguments)
    eventually(lambda: query(site, "secondread", "SELECT 1 FROM pipeline_selection WHERE state = 'picked'"))
    first_shard = len(query(site, "replies", "SELECT key FROM reply"))
    eventually(lambda: len(query(site, "replies", "SELECT key FROM reply")) > first_shard)
    site.stop()
    [(state, usage)] = query(site, "secondread", "SELECT state, usage FROM pipeline_run")
    cached = len(query(site, "replies", "SELECT key FROM reply"))
    assert state == "running"

    site.start()
    finished = site.run(*arguments, "--wait")
    assert (finished["id"], finished["state"], finished["picked"]) == (1, "done", 4)
    new_replies = len(query(site, "replies", "SELECT key FROM reply")) - cached
    assert finished["usage"]["calls"] - json.loads(usage)["calls"] == new_replies > 0
    assert "Why this summary" in visitor.get("/picks/4/").text
    assert not [process for process in site.processes() if "secondread.engines.child" in process.cmdline()]
    assert not [f for process in site.processes() for f in process.memory_maps() if "libtorch" in f.path]


def test_wait_does_the_work_itself_when_no_worker_is_up(site):
    site.load([TALKS[0] | {"summaries": {"x": "Tom is going to Lyon on Friday, by train.", "y": "It is raining."}}])
    assert site.run("run", "select", "--corpus", "calls", "--models", SMALL_T5, "--wait")["picked"] == 1
    assert site.run("export", "--corpus", "calls")[0]["selected"] == "x"
