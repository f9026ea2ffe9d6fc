"""The Models page, pools, keys, and where dialogues go. The only server contacted is a stand-in on loopback."""

import io
import json
from datetime import timedelta

import pytest
from django.test import Client

from apps.catalogue import adding, keys, listing, naming, pools, trials
from apps.catalogue.models import AddedModel, ModelPool, Trial
from apps.core.accounts import api_token, ensure_account
from apps.pipeline import adapters, claims, execution, recomputing, runs
from apps.pipeline.models import Run
from apps.pipeline.tracking import Tracker
from secondread.engines import hub
from secondread.engines.base import ModelError, NotEnoughMemory
from secondread.errors import UserError
from tests.stand_in import StandIn

KEY = "sk-never-shown-0123456789"
REMOTE = {"source": "https://models.invalid/v1", "served_model": "keeps-9", "name": "far", "key": KEY}
FORM = REMOTE | {"concurrency": 4, "timeout": 60}


def add(values, **changes):
    return adding.add(values | changes, user=None)


@pytest.fixture
def admin():
    (client := Client()).force_login(ensure_account())
    return client


@pytest.fixture
def corpus(load):
    return load({"id": n, "language": "en", "dialogue": f"A: day is {n}\nB: size is big"} for n in range(2)).corpus


@pytest.fixture
def server():
    with StandIn(key=KEY) as server:
        add({"source": server.url, "served_model": "keeps-2", "name": "near", "key": KEY})
        yield server


@pytest.fixture
def really(worker):
    def really(run):
        execution.execute(run.id, worker)
        return runs.with_counts().get(id=run.id)

    return really


def test_an_endpoint_is_tested_and_used_and_its_key_shows_nowhere(server, corpus, admin, really, command):
    admin.post("/models/named/near/")
    trials.perform(Trial.objects.get().id)
    page = admin.get("/models/named/near/").text
    assert "Paris" in page and "2,000 tokens" in page
    assert not any("size is" in prompt for prompt in server.prompts)

    run = really(runs.create_run(method="summarise", corpus=corpus, models=["NEAR"]))
    assert (run.system.name, run.system.summaries.first().text) == ("near", "day is 0. size is big.")
    [went] = runs.describe(run)["destinations"]
    assert (went["host"], went["remote"]) == (server.url.split("/")[2], False)
    assert list(run.versions["libraries"]) == ["secondread"]

    urls = ["/models/", f"/models/{AddedModel.objects.get().id}/edit/", "/api/models/", f"/api/runs/{run.id}/"]
    token = {"Authorization": f"Token {api_token(ensure_account(), name='')}"}
    seen = [page, command("models", "--json"), *(admin.get(url, headers=token).text for url in urls)]
    seen += [str(list(table.objects.values())) for table in (AddedModel, Run, Trial)]
    assert KEY not in "".join(seen)


def test_a_run_does_not_follow_an_endpoint_to_another_address(server, corpus, really):
    run = runs.create_run(method="summarise", corpus=corpus, models=["near"])
    model = AddedModel.objects.get()
    with pytest.raises(UserError, match=f"in use: Run {run.id}"):
        adding.remove(model, user=None)
    with StandIn() as other:
        adding.change(model, {"source": other.url}, user=None)
        assert runs.create_run(method="summarise", corpus=corpus, models=["near"]) != run
        assert "has since been changed" in really(run).error
        assert other.headers == server.headers == []
    adding.change(model, {"source": server.url, "key": KEY}, user=None)
    runs.resume(run)
    assert really(run).done == 2


def test_a_name_that_was_local_stays_local_in_the_run_and_its_recomputations(corpus, do, monkeypatch):
    local = add({"source": "acme/small", "name": "keeps-1", "engine": "transformers"})
    do(runs.create_run(method="quartz", corpus=corpus, models=["keeps-1", "keeps-2"]))
    adding.remove(local, user=None)
    add(REMOTE, name="keeps-1"), add(REMOTE, name="keeps-2")
    recomputing.queue(corpus.documents.all())
    monkeypatch.setattr(hub, "locate", lambda name, engine="auto": hub.ModelFiles(name, f"{name} by {engine}", ""))
    for run in Run.objects.all():
        found = [naming.locate(name, adapters.pins(run)).folder for name in run.settings["writers"]]
        assert found == ["acme/small by transformers", "keeps-2 by auto"]
    assert Run.objects.count() == 2


def test_the_forms_say_where_dialogues_go_and_start_nothing_until_they_have(corpus, owner, make_study):
    add(REMOTE)
    pools.save(ModelPool(), name="mixed", models=["keeps-1"], judges=["far"])
    assert "no dialogue leaves it" in owner.get("/runs/new/").text
    form = {"corpus": corpus.id, "method": "quartz", "pool": "mixed"}
    assert "they go to models.invalid, for far." in owner.post("/models/destinations/", form).text
    assert "no dialogue leaves it" in owner.post("/models/destinations/", form | {"method": "summarise"}).text
    judging = f"/studies/{make_study().id}/judges/", {"scope": "study", "pool": "mixed"}
    for count, (url, fields) in enumerate([("/runs/new/", form), judging]):
        page = owner.post(url, fields).text
        assert "Nothing was started" in page and 'name="hosts" value="models.invalid"' in page
        assert Run.objects.count() == count
        owner.post(url, fields | {"hosts": "models.invalid"})
        assert Run.objects.first().settings["judges"] == ["far"]


def test_the_estimate_and_the_api_say_it_too(corpus, command, api):
    add(REMOTE, source="http://models.invalid:8080/v1")
    said = command("run", "summarise", "--corpus", "calls", "--models", "far", "--estimate")
    assert "they go to models.invalid:8080" in said and "not encrypted" in said
    request = {"method": "summarise", "corpus": "calls", "models": ["far"]}
    assert api.post("runs/estimate/", **request).json()["destinations"][0]["remote"]
    assert api.post("runs/", **request, hosts=[]).status_code == 400


def test_only_an_administrator_manages_endpoints_and_folders(owner, api, tmp_path):
    far, folder = add(REMOTE), add({"source": str(tmp_path), "name": "mine"})
    before = list(AddedModel.objects.values())
    pages = ["/models/new/endpoint/", "/models/new/folder/", "/models/named/far/"]
    pages += [f"/models/{model.id}/{action}/" for model in (far, folder) for action in ("edit", "remove")]
    replies = [owner.post(url, FORM | {"name": "other"}) for url in pages]
    replies += [api.post("models/", **REMOTE), api.post("models/", source=str(tmp_path)), api.post("models/far/test/")]
    replies += [api.client.patch("/api/models/far/", {}, "application/json"), api.client.delete("/api/models/mine/")]
    assert {reply.status_code for reply in replies} == {403}
    for source in (REMOTE["source"], str(tmp_path)):
        assert "as Hugging Face shows it" in owner.post("/models/new/hub/", {"source": source, "engine": "auto"}).text
    assert list(AddedModel.objects.values()) == before and not Trial.objects.exists()
    assert api.get("models/far/").json()["settings"] is None
    owner.post("/models/new/hub/", {"source": "https://huggingface.co/acme/small/tree/main", "engine": "auto"})
    assert listing.find("small").added.source == "acme/small"
    assert "No worker is running, so the test waits" in owner.get("/models/named/small/").text


def test_a_key_is_kept_on_an_edit_but_not_for_another_host_nor_after_an_error(admin, settings):
    for wrong in ({"timeout": 0}, {"source": f"https://me:{KEY}@models.invalid/v1?key={KEY}"}, {"served_model": KEY}):
        page = admin.post("/models/new/endpoint/", FORM | wrong).text
        assert "enter it again" in page and KEY not in page
    edit = f"/models/{add(REMOTE).id}/edit/"

    def key_after(**changes):
        admin.post(edit, FORM | {"key": ""} | changes)
        return keys.unlocked(AddedModel.objects.get()).key

    assert key_after(source="https://models.invalid/other/v1") == KEY
    assert key_after(source="https://elsewhere.invalid/v1") == ""
    assert key_after(key=f" Bearer {KEY}") == KEY
    assert key_after(forget_key="on") == ""
    key_after(key=KEY)
    settings.SECRET_KEY = "another data folder's"
    with pytest.raises(ModelError, match="enter it again"):
        keys.unlocked(AddedModel.objects.get())


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "as Hugging Face shows it"),
        ({"source": "/no/such/folder"}, "no folder /no/such/folder"),
        ({"source": "acme/FAR"}, "already a model named"),
        ({"source": "acme/a", "name": "a,b"}, "letters, digits"),
        ({"source": "acme/a-tuned-3"}, "kept for the models tuned here"),
        ({"source": "acme/a", "key": KEY}, "key does not apply"),
        ({"source": "https://models.invalid/v1"}, "name that the server knows"),
        ({"source": "models.invalid/v1", "served_model": "a"}, "must look like http://"),
        (REMOTE | {"name": KEY}, "key is in the model’s name"),
        ({"source": "acme/Reference-2"}, "pass for people’s references"),
    ],
)
def test_a_bad_model_names_its_cause(values, message):
    add(REMOTE)
    with pytest.raises(UserError, match=message):
        add(values)


def test_a_url_is_no_model_and_an_endpoint_cannot_be_tuned(corpus, do):
    add(REMOTE), add({"source": "acme/keeps-1", "name": "mine"})
    for method in ("quartz", "judge"):
        with pytest.raises(UserError, match="A URL is not a model"):
            runs.create_run(method=method, corpus=corpus, models=[REMOTE["source"]])
    do(runs.create_run(method="quartz", corpus=corpus, models=["keeps-1", "keeps-2"]))
    with pytest.raises(UserError, match="cannot be fine-tuned"):
        runs.create_run(method="finetune", corpus=corpus, models=["far"])
    assert runs.create_run(method="finetune", corpus=corpus, models=["mine"]).settings["writers"] == ["acme/keeps-1"]


def test_a_model_goes_by_the_name_that_a_page_shows(command):
    for shown in ("Flan-T5-base", "huggingface.co/google/flan-t5-base/tree/main"):
        assert naming.model_named(shown) == "google/flan-t5-base"
    assert listing.find("flan-t5-base").name == "google/flan-t5-base"
    assert command("models", "pool", "ward", "--models", "flan-t5-base,typo").strip().endswith("or folders: typo")


def test_a_mistyped_part_is_not_left_to_the_preset(api):
    assert "is not a setting" in api.post("pools/", name="ward", writer=["a"], judges=["b"]).json()["detail"]
    assert api.post("pools/", name="ward", writers=["a"]).status_code == 201


def test_no_time_left_is_guessed_for_an_endpoint(corpus, worker):
    add(REMOTE)
    for model, guessed in (("far", False), ("keeps-1", True)):
        run = runs.create_run(method="summarise", corpus=corpus, models=[model])
        (tracker := Tracker(claims.take(run.id, worker))).guess_pace()
        tracker.start_shard(2, 2)
        tracker.write()
        assert bool(Run.objects.get(id=run.id).progress["seconds_left"]) is guessed


def test_a_pool_gives_its_parts_and_leaves_the_rest_to_the_preset(corpus, owner):
    mine = add({"source": "acme/a"})
    owner.post("/models/pools/new/", {"name": "Ward", "members": ["a", "b"], "writers": ["a", "b", "c"], "judges": "b"})

    def settings(method, **options):
        return runs.create_run(method=method, corpus=corpus, options={"pool": "ward"} | options).settings

    found = settings("quartz", askers="z")
    assert (found["writers"], found["askers"], found["judges"]) == (("a", "b"), ("z",), ("b",))
    assert found["responders"] == ("google/flan-t5-base",)
    assert settings("summarise") == {"writers": ("a", "b")}
    with pytest.raises(UserError, match="not both"):
        runs.create_run(method="quartz", corpus=corpus, models=["a"], options={"pool": "ward"})
    assert "a is in a pool (Ward)" in owner.post(f"/models/{mine.id}/remove/", follow=True).text


def test_a_failed_or_abandoned_test_says_what_to_do(monkeypatch):
    def too_large(files, waiting):
        raise NotEnoughMemory("It needs 90 GB.")

    monkeypatch.setattr(hub, "locate", lambda name, engine: hub.ModelFiles(name, "", ""))
    monkeypatch.setattr(trials, "start", too_large)
    trial = trials.create(add({"source": "acme/huge"}).name, "cpu")
    trials.perform(trial.id)
    assert listing.find("huge").trial.error == "It needs 90 GB. Close other programs, or choose smaller models."
    for state, shown in (("queued", "queued"), ("running", "failed")):
        Trial.objects.update(state=state, seen_at=trial.seen_at - timedelta(hours=1))
        assert listing.find("huge").trial.state == shown


def test_the_command_adds_tests_pools_and_removes(command, monkeypatch):
    with StandIn(key=KEY) as server:
        monkeypatch.setenv("ITS_KEY", "not-the-right-one")
        command("models", "add", server.url, "--served-model", "keeps-2", "--key-env", "ITS_KEY")
        with pytest.raises(UserError, match="refused the API key"):
            command("models", "test", "keeps-2")
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{KEY}\n"))
        command("models", "change", "keeps-2", "--key-stdin")
        assert "It replied: Paris" in command("models", "test", "keeps-2")
    command("models", "pool", "ward", "--models", "keeps-2")
    pool = json.loads(command("models", "pool", "ward", "--judges", "b", "--json"))
    assert (pool["writers"], pool["judges"]) == (["keeps-2"], ["b"])
    command("models", "pool", "ward", "--remove")
    command("models", "remove", "keeps-2")
    assert "keeps-2" not in command("models", "list") and not Trial.objects.exists()
