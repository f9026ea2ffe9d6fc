"""Each role's reach, blinding and the audit log, on every route."""

import json
import re
from copy import deepcopy
from typing import NamedTuple

import pytest
from django.db import transaction
from django.test import Client

from apps.annotation import people, studies
from apps.consort.results import error_analysis
from apps.core import accounts
from apps.core.accounts import api_token, ensure_account
from apps.core.models import Event
from apps.pipeline import runs
from apps.pipeline.models import Run, Shortening
from tests import audited, reports, samples
from tests.apps import routes
from tests.apps.conftest import signed_in
from tests.apps.routes import (
    ADJUDICATING,
    CORPUS,
    EVERY,
    MANAGING,
    OWNERS,
    PUBLIC,
    RATING,
    READING,
    RESEARCHERS,
)

SYSTEMS = re.compile("kestrel|osprey")
FILES = {"export/*": "ratings.csv", "reviews/export/*": "reviews.json", "comparison/*": "comparison.csv"}


class Reply(NamedTuple):
    status: int
    text: str
    logged: list[str]


def walk(client, token, ids, among=EVERY - PUBLIC):
    """The routes that let someone past their guard, with what they answer. Each request is undone."""
    found, cookies = {}, client.cookies
    before = Event.objects.count()
    for name, pattern, view in routes.served():
        if name not in among:
            continue
        own = ids | {"name": FILES.get(name.partition("*/")[2], "x"), "kind": "hub", "task": "clinical"}
        url = "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda match, own=own: str(own.get(match[1], 1)), pattern)
        api = getattr(view, "cls", None)
        for method in [m for m in ("get", "post", "put", "patch", "delete") if hasattr(api, m)] or ("get", "post"):
            client.cookies = deepcopy(cookies)
            with transaction.atomic():
                response = getattr(client, method)(url, headers={"Authorization": f"Token {token}"} if token else {})
                if response.status_code not in (401, 403, 405) and "/sign-in/" not in response.get("Location", ""):
                    logged = list(Event.objects.order_by("id").values_list("action", flat=True)[before:])
                    found.setdefault(name, Reply(response.status_code, response.getvalue().decode(), logged))
                transaction.set_rollback(True)
            if not api and response.status_code != 405:
                break
    client.cookies = cookies
    return found


def researcher(name):
    return signed_in(name), api_token(ensure_account(name), name="")


@pytest.fixture
def ids(study, do, visitor):
    """A study with a rating, on a corpus with a finished run."""
    run = do(runs.create_run(method="select", corpus=study.corpus, models=["keeps-1"]))
    selection = run.selections.first()
    extract = Shortening.objects.create(
        selection=selection, readers=[], stretches=[{"read": True, "pieces": [[0, 0, 4]]}]
    )
    visitor(study).post(preference="A")
    named = {"study": study, "corpus": study.corpus, "run": run, "selection": selection, "shortening": extract}
    return {f"{name}_id": row.id for name, row in (named | {"document": selection.document}).items()}


def test_every_route_is_known_and_only_the_listed_ones_skip_the_log():
    served = list(routes.served())
    assert {name for name, _pattern, _view in served} == EVERY
    assert {name for name, _pattern, view in served if getattr(view, "unlogged", False)} == routes.UNLOGGED


def test_a_link_reaches_only_its_role_in_its_study(ids, study, make_study, visitor, client):
    assert walk(client, "", ids) == {}
    elsewhere = visitor(make_study(name="another"))
    assert walk(elsewhere.client, elsewhere.secret, ids) == {}
    for role, reach in {"annotator": RATING, "adjudicator": ADJUDICATING, "analyst": READING}.items():
        own = visitor(study, role=role)
        found = walk(own.client, own.secret, ids | {"assignment_id": own.page.fields.get("assignment", 1)})
        assert set(found) == reach
        assert role == "analyst" or not [name for name, reply in found.items() if SYSTEMS.search(reply.text)]


def test_an_account_reaches_a_study_only_through_its_part_in_it(ids, study):
    client, token = researcher("outsider")
    found = walk(client, token, ids)
    assert set(found) == RESEARCHERS | CORPUS
    assert not [name for name, reply in found.items() if study.name in reply.text]
    people.add_account(study, ensure_account("outsider"), role="analyst")
    assert set(walk(client, token, ids, OWNERS)) == READING
    assert set(walk(*researcher("owner"), ids, OWNERS | routes.ADMINISTRATORS)) == OWNERS
    accounts.deactivate(ensure_account("outsider"))
    assert walk(client, token, ids) == {}


def test_an_administrator_reaches_everything_and_all_that_they_read_is_logged(ids):
    client, token = researcher("admin")
    found = walk(client, token, ids)
    assert set(found) == EVERY - PUBLIC
    read = {name: found[name].logged for name in (CORPUS | OWNERS) - routes.UNLOGGED if found[name].status < 300}
    assert len(read) > 40
    assert [name for name, logged in read.items() if len(logged) != 1] == []
    assert {found[name].logged[0] for name in read if re.search(r"export|\.json|comparison/\*", name)} == {"exported"}
    # A session opens no route of the API, which has no CSRF check, and a token no page.
    api = {name for name in EVERY - PUBLIC if name.startswith("api/")}
    assert walk(client, "", ids, api) == walk(Client(), token, ids, EVERY - PUBLIC - api) == {}


def test_a_researcher_who_rates_learns_no_system_until_their_part_ends(ids, study):
    client, token = researcher("maya")
    people.add_account(study, ensure_account("maya"), role="annotator")
    assert f"/studies/{study.id}/rate/" in (home := client.get("/").text) and study.name not in home
    found = walk(client, token, ids)
    assert set(found) == RESEARCHERS | RATING
    assert not [name for name, reply in found.items() if SYSTEMS.search(reply.text) and "Good note" in reply.text]
    search = f"/corpora/{study.corpus_id}/?q=knee"
    assert "Stop rating, and show it" in client.get(search).text
    own = {"name": "mine", "corpus": "calls", "protocol": "likert", "systems": ["osprey"]}
    assert "rating this corpus blind" in client.post("/api/studies/", own, HTTP_AUTHORIZATION=f"Token {token}").text

    assert "kestrel" in client.post(f"/corpora/{study.corpus_id}/unblind/", {"next": search}, follow=True).text
    assert client.get(f"/studies/{study.id}/rate/").status_code == 403
    assert Event.objects.get(action="unblinded").who == "maya"


@pytest.mark.parametrize("link_first", [False, True])
def test_a_link_keeps_its_holders_account_blind_in_any_browser_until_the_study_closes(study, client, link_first):
    steps = [accounts.sign_in_link(ensure_account("maya")), people.invite(study, address="", count=1)[0].url]
    for url in steps[:: -1 if link_first else 1]:
        client.post(url)
    elsewhere, dialogue = signed_in("maya"), study.corpus.documents.first().get_absolute_url()
    assert elsewhere.get(dialogue).status_code == 403
    studies.set_closed(study, True)
    assert elsewhere.get(dialogue).status_code == 200


def test_an_owner_who_rates_sees_systems_only_after_saying_so(ids, study):
    client, _token = researcher("owner")
    client.get(f"/studies/{study.id}/rate/")
    pages = {name for name in CORPUS | OWNERS if not name.startswith("api/")}
    assert set(walk(client, "", ids, pages)) == (RATING | ADJUDICATING | MANAGING) & pages
    assert "Show it anyway" in client.get(study.get_absolute_url()).text
    client.post(f"/corpora/{study.corpus_id}/unblind/")
    assert [client.get(f"/studies/{study.id}/{page}").status_code for page in ("", "rate/")] == [200, 200]


def test_an_owners_script_lifts_the_blind_and_is_logged(study, owner, api):
    owner.get(f"/studies/{study.id}/rate/")
    assert api.get(f"studies/{study.id}/report/").status_code == 200
    assert Event.objects.get(action="unblinded").who == "owner"


def test_a_reviewers_hints_questions_and_files_name_no_system_or_model(load, do, visitor):
    corpus = load(reports.lines(2)).corpus
    do(runs.create_run(method="select", corpus=corpus, models=["keeps-1"]))
    study = studies.create_study(name="kestrel?", corpus="calls", protocol="review", systems=["kestrel"])
    do(Run.objects.get(method="hints"))
    doctor = visitor(study)
    ids = {"study_id": study.id, "assignment_id": doctor.page.fields["assignment"]}
    doctor.post(decision="corrected", work=json.dumps(reports.CORRECTION))
    found = walk(doctor.client, doctor.secret, ids, OWNERS)
    assert set(found) == RATING
    assert json.loads(found["api/studies/*/rate/"].text)["review"]["hints"]
    assert {found[f"studies/*/rate/*/{end}"].status for end in ("", "questions/", "amend/", "report.json")} == {200}
    assert not [name for name, reply in found.items() if re.search("kestrel|osprey|keeps-1", reply.text)]


def test_an_error_analysis_is_closed_to_other_researchers(owner):
    audit = audited.audit()
    made = error_analysis.create(audit, audit.raters.get(name="talker"), owner=ensure_account("owner"))[0]
    ids = {"corpus_id": made.corpus_id, "document_id": made.corpus.documents.first().id}
    client, token = researcher("outsider")
    found = walk(client, token, ids, {name for name in CORPUS | RESEARCHERS if re.search("corpora|dialogues", name)})
    assert set(found) == {"corpora/", "api/corpora/"}
    own = {"name": "mine", "corpus": made.corpus.name, "protocol": "likert", "systems": ["explanation"]}
    assert "There is no corpus" in client.post("/api/studies/", own, HTTP_AUTHORIZATION=f"Token {token}").text
    assert "talker" not in found["corpora/"].text + found["api/corpora/"].text + client.get("/").text
    assert "talker" in owner.get(made.corpus.get_absolute_url()).text


def test_only_an_administrator_names_a_folder_of_the_server(api, load, tmp_path):
    load(samples.lines(1))
    admin, run = api.acting_as(api_token(ensure_account(), name="")), {"method": "summarise", "corpus": "calls"}
    refusals = {
        api.post("runs/", **run, models=[str(tmp_path)]).text,
        api.post("runs/", **run, models=[str(tmp_path / "not there")]).text,
        api.post("runs/", **run | {"method": "faithful"}, options={"tagger": str(tmp_path)}).text,
        api.post("runs/", **run | {"method": "extractor"}, options={"encoder": "a/../.."}).text,
        api.post("pools/", name="mine", models=["~"]).text,
    }
    assert len(refusals) == 1 and "Only an administrator can name a folder" in refusals.pop()
    assert admin.post("runs/", **run, models=[str(tmp_path)]).status_code == 201
    name = admin.post("models/", source=str(tmp_path)).json()["name"]
    assert api.post("runs/", **run, models=[name]).status_code == 201


def test_an_owner_cannot_get_a_link_that_stands_for_an_account(study, owner):
    colleague = people.add_account(study, ensure_account("outsider"), role="owner")
    assert owner.post(f"/studies/{study.id}/people/{colleague.id}/renew/").status_code == 404


def test_trying_a_link_leaves_the_researcher_signed_in(study, owner):
    [link] = people.invite(study, address="", names=["Maya"])
    assert "Maya" in owner.post(link.url, follow=True).text
    assert owner.get(f"/studies/{study.id}/people/").status_code == 200
    assert owner.post(f"/studies/{study.id}/leave/", {"rate": ""}, follow=True).context["rater"].name == "owner"


@pytest.mark.parametrize("protocol", ["pairwise", "likert", "ranking", "best"])
def test_nothing_that_an_annotator_can_fetch_reveals_a_system(make_study, visitor, protocol):
    records = samples.lines()
    for record in records:
        record["summaries"]["osprey"] = "<think>As a large model</think>" + record["summaries"]["osprey"]
        record["turns"] = [{"speaker": "A", "text": record.pop("dialogue"), "note": "for researchers only"}]
    study = make_study(protocol, records=records)
    annotator = visitor(study)
    seen = [annotator.page.source, annotator.post(skip="1").source, annotator.post().source]
    urls = [annotator.link, annotator.page.link("back"), "/", f"/studies/{study.id}/", f"/studies/{study.id}/history/"]
    seen += [annotator.get(url).source for url in urls]
    api = Client().get(f"/api/studies/{study.id}/rate/", headers={"Authorization": f"Token {annotator.secret}"}).json()
    assert not re.search("kestrel|osprey|think|large model|researchers only|call-", " ".join([*seen, json.dumps(api)]))
    assert set(api["item"]) == {"assignment", "version", "turns", "language", "note_section", "made_up", "summaries"}


def test_users_text_stays_text(make_study, visitor, owner):
    markup = "<img src=x onerror=alert(1)>"
    record = {"id": markup, "turns": [{"speaker": markup, "text": markup}], "summaries": {markup: markup, "b": "x"}}
    study = make_study(records=[record | {"language": "en"}], name=markup, systems=[markup, "b"], instructions=markup)
    annotator = visitor(study, names=[markup])
    pages = [annotator.page.source, annotator.post(preference="A", comment=markup).source]
    document = study.corpus.documents.get()
    urls = [study, study.corpus, document]
    pages += [
        owner.get(url).text for url in ("/", f"/studies/{study.id}/people/", *(u.get_absolute_url() for u in urls))
    ]
    assert all("&lt;img" in page and "<img src=x" not in page for page in pages)


def test_pages_are_never_cached_and_load_nothing_from_elsewhere(study, visitor):
    annotator = visitor(study)
    response = annotator.client.get(annotator.url)
    assert response["Cache-Control"] == "no-store"
    assert response["Content-Security-Policy"].startswith("default-src 'self';")
