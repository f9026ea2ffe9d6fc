"""No room, by a limit on the size of the files that the installation's own processes write."""

import resource
import subprocess
from urllib.error import HTTPError

import pytest

from tests import samples
from tests.stand_in import StandIn
from tests.system.site import Visitor, eventually

pytestmark = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux can limit a running process")
FULL = "disk is full"


def limit(processes, size=resource.RLIM_INFINITY):
    for process in processes:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def cramped(site, *arguments):
    """Returns what it says."""
    command = [*site.program, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=site.environment, cwd=site.folder, text=True, **pipes) as process:
        limit([process], 200_000)
        output, said = process.communicate()
    assert (process.returncode, output, "Traceback" in said) == (1, "", False), said
    return said


def test_no_acknowledged_rating_is_lost_and_all_goes_on_once_there_is_room(site):
    site.load(samples.lines(30))
    site.start("serve", "--no-worker")
    visitor, acknowledged = Visitor(site.study("s", "--raters-per-item", 1)[0]), []

    def rate():
        number = visitor.page.number
        visitor.post(preference=visitor.page.good_side)
        acknowledged.append(f"call-{number}")

    for spare in (50_000, 100_000, 150_000):  # The journal reaches the limit at another point of a commit each time.
        limit(site.processes(), (site.home / "secondread.sqlite3-wal").stat().st_size + spare)
        with pytest.raises(HTTPError) as refusal:
            while True:
                rate()
        with refusal.value as page:
            assert page.status == 507 and f"This was not saved. The server’s {FULL}" in page.read().decode()
        assert site.query("SELECT COUNT(*) FROM annotation_answer") == [(len(acknowledged),)]
        limit(site.processes())
        rate()
    site.stop()
    assert sorted(row["item"] for row in site.run("study", "export", "s")) == sorted(acknowledged)

    backup, many = site.folder / "backup.zip", site.folder / "many.jsonl"
    many.write_text(samples.jsonl(line | {"noise": str(7**n)[:900]} for n, line in enumerate(samples.lines(1500))))
    site.run("backup", backup)
    earlier = backup.read_bytes()
    assert FULL in cramped(site, "import", many, "--corpus", "many")
    assert site.query("SELECT COUNT(*) FROM corpus_document") == [(30,)]
    assert site.run("import", many, "--corpus", "many")["dialogues"] == 1500
    assert "No backup was made" in cramped(site, "backup", backup)
    assert (backup.read_bytes(), list(site.folder.glob("backup*"))) == (earlier, [backup])
    assert FULL in cramped(site, "restore", backup, "--replace")
    assert site.query("SELECT COUNT(*) FROM corpus_document") == [(1530,)]
    assert site.query("PRAGMA integrity_check") == [("ok",)]


def test_a_run_waits_for_room_or_fails_with_its_reason_and_stores_nothing_twice(site):
    site.load({"id": n, "language": "en", "dialogue": f"Doctor: day is {n}."} for n in range(12))
    spare = []

    def says(prompt):
        """The room runs out while a reply is on its way."""
        if spare and "day is 7." in prompt:
            journal = (site.home / "secondread.sqlite3-wal").stat().st_size
            limit([worker], size := spare.pop() * (journal + 1_000_000))
            return "x" * (size + 1)  # One token, for the stand-in.
        return None

    def run(model):
        site.run("models", "add", server.url, "--served-model", model)
        return site.run("run", "summarise", "--corpus", "calls", "--models", model)["id"]

    def ended(number):
        return site.query(f"SELECT state, error FROM pipeline_run WHERE id = {number} AND state IN ('done', 'failed')")

    options = {"env": site.environment, "stderr": subprocess.PIPE, "text": True}
    with (
        StandIn(models=("keeps-2", "wordy-2"), says=says) as server,
        subprocess.Popen([*site.program, "worker"], **options) as worker,
    ):
        try:
            spare.append(0)  # Not even for the reason.
            first = run("keeps-2")
            assert any("will try again" in line for line in worker.stderr)
            limit([worker])
            assert eventually(lambda: ended(first)) == [("done", "")]
            assert site.query("SELECT COUNT(*), COUNT(DISTINCT document_id) FROM corpus_summary") == [(12, 12)]

            spare.append(1)  # For the reason, but not for so long a summary.
            second = run("wordy-2")
            [(state, error)] = eventually(lambda: ended(second))
            assert state == "failed" and FULL in error
        finally:
            worker.kill()
