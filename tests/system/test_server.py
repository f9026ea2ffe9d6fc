"""Real processes on a file database."""

import http.client
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests import samples
from tests.system.site import ROOT, Visitor, eventually, is_running


def test_concurrent_raters_give_exactly_n_ratings_and_kill_9_loses_none(site):
    site.load(samples.lines(150))
    site.start()
    links = site.study("s", "--raters-per-item", 4, links=8)
    acknowledged = []

    def rate(name, visitor):
        try:
            while visitor.page.has_item:
                number = visitor.page.number
                visitor.post(preference=visitor.page.good_side)
                acknowledged.append((name, f"call-{number}"))
        except (OSError, http.client.HTTPException) as error:
            return getattr(error, "code", "cut off")
        return "finished"

    visitors = {f"Rater {number}": Visitor(link) for number, link in enumerate(links, 1)}
    with ThreadPoolExecutor(8) as threads:
        endings = threads.map(rate, visitors, visitors.values())
        eventually(lambda: len(acknowledged) >= 120)
        site.stop()
        assert set(endings) == {"cut off"}
    assert set(acknowledged) <= {(row["rater"], row["item"]) for row in site.run("study", "export", "s", "--names")}

    # Each rater sends their unacknowledged answer again, whether or not it had been stored.
    site.start()
    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(rate, visitors, visitors.values())) == {"finished"}
    rows = site.run("study", "export", "s")
    assert Counter(Counter(row["item"] for row in rows).values()) == {4: 150}
    assert len(acknowledged) == 600
    assert {row["side"] for row in rows} == {"A", "B"}
    report = site.run("study", "report", "s")["questions"]["preference"]
    assert report["fleiss_kappa"]["value"] == report["cohen_kappa"]["value"] == 1


def test_the_server_replaces_a_dead_worker_and_takes_everything_with_it(site):
    visitor = Visitor(site.start())
    eventually(lambda: "No worker" not in visitor.get("/").text)
    assert "Try another --port" in site.attempt("serve", "--port", site.port).stderr
    [first] = site.running("worker")
    first.kill()
    eventually(lambda: site.running("worker") not in ([], [first]))
    processes = site.processes()
    site.server.kill()
    site.server.communicate()
    assert eventually(lambda: not any(map(is_running, processes)), 30)


def test_bad_input_exits_with_a_message_and_no_traceback(site):
    (site.folder / "bad.jsonl").write_text('{"dialogue": "A: fine"}\n{oops}\n')
    result = site.attempt("import", "bad.jsonl", "--corpus", "calls")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: bad.jsonl, line 2: is not valid JSON")
    assert 'There is no corpus "calls"' in site.attempt("export", "--corpus", "calls").stderr


def test_the_agreement_command_stores_nothing(site):
    (site.folder / "r.csv").write_text("item,a,b\n1,x,x\n2,y,y\n")
    assert site.run("agreement", "r.csv")["questions"]["value"]["fleiss_kappa"]["value"] == 1
    assert not site.home.exists()


def test_the_migrations_match_the_models(site):
    assert site.attempt("makemigrations", "--check", "--dry-run").returncode == 0


def test_the_demo_works_from_a_wheel_outside_the_checkout(site):
    target, pip = site.folder / "packages", [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", site.folder, ROOT], check=True)
    subprocess.run([*pip, "install", "--no-deps", "--target", target, *site.folder.glob("*.whl")], check=True)
    assert {path.name.split("-")[0] for path in target.iterdir()} == {"bin", "secondread"}

    site.program = [sys.executable, str(target / "bin" / "secondread")]
    # With no model to be had, the demo's run must stop and say what to add.
    site.environment |= {"PYTHONPATH": str(target), "HF_HUB_OFFLINE": "1", "HF_HOME": str(site.folder / "no-models")}
    assert str(target) in site.attempt("diffsettings").stdout
    visitor = Visitor(site.start("demo"))
    assert "1 rated" in visitor.post(preference="A").text
    assert visitor.get("/static/rate.js").status == 200
    assert eventually(lambda: "hf download" in visitor.get("/runs/2/").text)  # The first is the audit's.
    assert "Des dialogues à l’accord" in visitor.get("/language/fr/").text
