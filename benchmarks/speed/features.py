"""The table's rows: each feature, with the way to it through each interface that has one."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from types import SimpleNamespace
from typing import NamedTuple

from benchmarks.speed.inputs import Size
from benchmarks.speed.user import Action, User
from secondread.agreement.planning import Plan, plan
from secondread.agreement.report import Asked, report
from secondread.consort import checklists, local
from secondread.formats.bibliography import from_text, read_abstracts
from secondread.formats.dialogues import read_dialogues
from secondread.formats.ratings import read_ratings
from secondread.formats.source import Source
from secondread.hints import find_hints
from secondread.hints.records import Case
from secondread.metrics.scoring import score
from secondread.review.comparing import compare
from secondread.review.sections import split
from secondread.review.template import built_in
from tests import reports, samples
from tests.system.site import ROOT


class Row(NamedTuple):
    """A string is an address or a command line. With several pages, the slowest is reported."""

    title: str
    page: str | list[str] | Action | None = None
    api: str | Action | None = None
    command: str | None = None
    library: Action | None = None


def rows(user: User, ids: SimpleNamespace, size: Size) -> Iterator[Row]:
    """Those that store something come last, so that the others find the data as it was made."""
    for group in (_corpora, _runs, _studies, _reviews, _audits, _settings, _storing):
        yield from group(user, ids, size)


def _both(title: str, path: str, command: str | None = None) -> Row:
    """The page and the route have the same address."""
    return Row(title, f"/{path}", path, command)


def _corpora(user: User, ids: SimpleNamespace, size: Size) -> Iterator[Row]:
    calls = f"corpora/{ids.calls}/"
    yield Row("Home", "/")
    yield _both("List the corpora", "corpora/")
    yield Row("Browse a corpus", [f"/{calls}", f"/{calls}?split=train&page=10"], f"{calls}dialogues/")
    yield Row("Search, for common words", f"/{calls}?q=ankle+iron", f"{calls}dialogues/?q=ankle+iron")
    yield Row("Search, with no match", f"/{calls}?q=walrus", f"{calls}dialogues/?q=walrus")
    yield Row("A dialogue", f"/dialogues/{ids.dialogue}/")
    yield Row("A meeting", f"/dialogues/{ids.meeting}/")
    yield _both("Export a corpus", f"{calls}export.jsonl", "export --corpus calls")
    yield Row("Ask before deleting a corpus", f"/{calls}delete/")


def _runs(user: User, ids: SimpleNamespace, size: Size) -> Iterator[Row]:
    calls, run = f"corpora/{ids.calls}/", f"runs/{ids.quartz}/"
    yield _both("List the runs", "runs/")
    forms = [f"/runs/new/{kind}?corpus={ids.calls}" for kind in ("", "faithful/", "meeting/")]
    yield Row("Forms for a run", [*forms, f"/{calls}tune/"])
    estimate = user.api("runs/estimate/", method="summarise", corpus="calls", models=["keeps-1"], limit=size.file)
    line = f"run summarise --corpus calls --models keeps-1 --limit {size.file} --estimate"
    yield Row("Estimate a run", None, estimate, line)
    yield Row("A QUARTZ run", [f"/{run}", f"/{run}?page=15", f"/{run}progress/"], run)
    yield Row("Why a summary was picked", f"/picks/{ids.pick}/", f"{run}picks/")
    pages = [f"/dialogues/{ids.dialogue}/questions/", f"/{calls}questions/"]
    yield Row("Questions and answers", pages, f"{calls}questions/?dialogue=1")
    yield _both("Compare systems", f"{calls}comparison/", "compare --corpus calls")
    yield Row("Compare systems on a tenth, as LaTeX", f"/{calls}comparison/comparison.tex?split=test")
    others = [f"/runs/{each}/" for each in (ids.finetune, ids.summarise, ids.subpools)]
    yield Row("Other runs", others, f"runs/{ids.finetune}/")
    yield _both("Download an adapter", f"runs/{ids.finetune}/adapter.zip")
    for kind, own, one in (("faithful", ids.faithful, ids.candidates), ("meeting", ids.meeting_run, ids.timeline)):
        pages = [f"/runs/{own}/{ending}" for ending in ("", "tables/tables.csv")]
        yield Row(f"A {kind} run’s tables", pages, f"runs/{own}/tables/", f"tables {own}")
        route = f"runs/{own}/{'candidates' if kind == 'faithful' else 'meetings'}/"
        yield Row(f"A {kind} run’s dialogues", f"/picks/{one}/", route)
    pages = [f"/runs/{ids.shortened}/extracts/", f"/runs/extracts/{ids.extract}/"]
    yield Row("Extracts of a long dialogue", pages, f"runs/{ids.shortened}/picks/")
    yield Row("Extractors", "/runs/extractors/", "extractors/")

    def scored() -> object:
        return score(read_dialogues(Source.read(user.site.folder / "some.jsonl")).dialogues, samples.SYSTEMS[0])

    yield Row("Score a file", command=f"score some.jsonl --system {samples.SYSTEMS[0]}", library=scored)


def _studies(user: User, ids: SimpleNamespace, size: Size) -> Iterator[Row]:
    study, scales = f"studies/{ids.pairs}/", f"studies/{ids.scales}/"
    yield _both("List the studies", "studies/")
    yield Row("Forms for a study", [f"/studies/new/?corpus={ids.calls}", "/studies/reuse/", "/studies/import/"])
    yield Row(
        "Plan a sample",
        "/studies/plan/?preference=60",
        "plan/?preference=0.6",
        "plan --preference 0.6",
        lambda: plan(Plan(preference=0.6)),
    )
    pages = [f"/{study}design/{ending}" for ending in ("", "definition.json", "general/", "phases/1/")]
    pages.append(f"{pages[-1]}add/")
    yield Row("A study’s design", pages, f"{study}definition/", "study definition pairs")
    yield Row("Preview", [f"/{study}preview/", f"/{study}preview/1/"], f"{study}preview/", "study preview pairs")
    yield Row("People and judges", [f"/{study}people/", f"/{study}judges/"], f"{study}raters/")
    yield Row("Pairwise results", f"/{study}", f"{study}report/", "study report pairs")
    yield Row("Likert results", f"/{scales}", f"{scales}report/", "study report scales")
    yield Row("Likert results, to print", f"/{scales}print/")
    yield _both("Likert results, zipped", f"{scales}export/report.zip", "study report scales --output report.zip")
    yield _both("Dashboard", f"{study}dashboard/", "study dashboard pairs")
    yield _both("Disputed items", f"{study}disputes/", "study disputes pairs")
    yield _both("The next dispute", f"{study}adjudicate/")
    yield _both("One dispute", f"{study}adjudicate/{ids.dispute}/", f"study adjudicate pairs --item {ids.dispute}")
    yield _both("Export the ratings", f"{study}export/ratings.csv", "study export pairs")
    yield Row(
        "Agreement in a file",
        None,
        user.api("agreement/", {"file": "ratings.csv"}, level="ordinal"),
        "agreement ratings.csv --level ordinal",
        lambda: report(read_ratings(Source.read(user.site.folder / "ratings.csv")), Asked(level="ordinal")),
    )


def _reviews(user: User, ids: SimpleNamespace, size: Size) -> Iterator[Row]:
    study, template = f"studies/{ids.review}/", built_in("dispatch")
    turns = [dict(zip(("speaker", "text"), line.split(": "), strict=True)) for line in reports.CALL.splitlines()]
    yield Row("Review results", f"/{study}", f"{study}report/", "study report review")
    pages = [f"/{study}reviews/{ending}" for ending in ("", f"{ids.signed}/")]
    pages += [f"{pages[-1]}report.{suffix}" for suffix in ("txt", "json")]
    yield Row("Signed reports", pages, f"{study}reviews/")
    yield _both("Export signed reports", f"{study}reviews/export/reviews.txt", "study reviews review")
    yield _both("Export a training set", f"{study}reviews/export/training.jsonl", "study training review")
    yield Row(
        "Compare two versions",
        f"/dialogues/{ids.reported}/compare/",
        library=lambda: compare(reports.REPORT, reports.REPORT.replace("58", "85"), template),
    )
    yield Row("Hints", library=lambda: find_hints(Case(turns, "fr", reports.REPORT, split(reports.REPORT, template))))


def _audits(user: User, ids: SimpleNamespace, size: Size) -> Iterator[Row]:
    trials, study = f"corpora/{ids.trials}/", f"studies/{ids.audit}/"
    results, text = f"{study}results/", (ROOT / "fixtures/sample-abstract.txt").read_text()
    pages = [f"/{trials}", f"/{trials}?q=ankle&year=2020", f"/corpora/abstracts/{ids.abstract}/"]
    yield Row("Browse and search abstracts", pages, f"{trials}abstracts/?q=ankle&year=2020")
    form = user.get("/consort/")
    yield Row(
        "Check one abstract",
        lambda: user.send(form, text=text),
        user.api("quick-check/", text=text),
        f"consort check {ROOT / 'fixtures/sample-abstract.txt'}",
        lambda: local.check([from_text(text)], checklists.built_in()),
    )
    own = f"/consort/checklists/{checklists.DEFAULT}/"
    pages = ["/consort/checklists/", own, f"{own}edit/", f"{own}checklist.json"]
    yield Row("Checklists", pages, "checklists/", "consort checklists")
    pages = ["/consort/audits/", "/consort/audits/new/", f"/{study}add-checker/", f"/{study}learning/"]
    yield Row("Forms for an audit", pages, f"{study}learnt/")
    yield _both("An audit’s results", results, "consort report audit")
    yield _both("Its map, sorted", f"{results}abstracts/?sort=-score&page=2")
    yield _both("One of its abstracts", f"{results}abstracts/{ids.abstract}/")
    yield _both("Its checkers", f"{results}checkers/")
    yield Row("Its reviewers’ agreement", f"/{study}agreement/", f"{study}report/", "study report audit")
    yield _both("Its disputes", f"{study}disputes/", "study disputes audit")
    yield _both("Export its matrix", f"{results}export/matrix.csv", "consort export audit matrix.csv")


def _settings(user: User, ids: SimpleNamespace, size: Size) -> Iterator[Row]:
    pages = ["", "named/big/", f"{ids.model}/edit/", "new/endpoint/", "pools/new/"]
    pages = [f"/models/{ending}" for ending in (*pages, f"pools/{ids.pool}/")]
    yield Row("Models and pools", pages, "models/", "models list")
    yield Row("Prompts", ["/prompts/", "/prompts/clinical/"])
    yield Row("Accounts", ["/account/", "/accounts/", "/sign-in/", "/links/"], command="account --token")
    yield Row("The API’s reference, and `--help`", ["/api/docs/"], "openapi.json", "--help")
    yield Row("The audit log", "/audit-log/")
    yield Row("Export the audit log", "/audit-log/export.csv")
    yield Row("Workers and health", ["/runs/workers/", "/health/"], "workers/")
    yield Row("Back up", command="backup backup.zip")


def _storing(user: User, ids: SimpleNamespace, size: Size) -> Iterator[Row]:
    def submit(path: str, named: str, files: Mapping[str, str] = {}, **fields: object) -> Action:
        form = user.get(path)
        return lambda: user.send(form, files, **{named: user.new_name()}, **fields)

    def ask(route: str, named: str, files: Mapping[str, str] = {}, **body: object) -> Action:
        return lambda: user.ask(route, files, **{named: user.new_name()}, **body)

    yield Row("Rate, and get the next item", *_rating(rater := user.rater(ids.pairs), ids.pairs, preference="A"))
    yield Row("A rater’s history", rater.page(f"/studies/{ids.pairs}/history/"))
    doctor, route = user.rater(ids.review), f"studies/{ids.review}/rate/"
    yield Row("Sign, and get the next report", *_rating(doctor, ids.review, decision="approved"))
    item = doctor.ask(route).json()["item"]["assignment"]

    def save(revision: int) -> int:
        work = {"edits": {0: f"Douleur {revision}."}}
        return doctor.ask(f"{route}draft/", assignment=item, work=work, revision=revision).json()["revision"]

    yield Row("Save a review’s draft", api=_chained(lambda: 0, save))
    upload = user.get("/import/")
    yield Row(
        "Import a file",
        lambda: user.send(user.send(upload, {"files": "some.jsonl"}), corpus=user.new_name()),
        ask("imports/", "corpus", {"file": "some.jsonl"}),
        "import some.jsonl --corpus NEW",
        lambda: read_dialogues(Source.read(user.site.folder / "some.jsonl")),
    )
    yield Row(
        "Import abstracts",
        submit("/import/abstracts/", "corpus", {"files": "some-trials.jsonl"}),
        ask("imports/abstracts/", "corpus", {"file": "some-trials.jsonl"}),
        "import some-trials.jsonl --corpus NEW",
        lambda: read_abstracts([Source.read(user.site.folder / "some-trials.jsonl")]),
    )
    yield Row(
        "Import ratings",
        submit("/studies/import/", "name", {"file": "ratings.csv"}),
        ask("studies/import/", "name", {"file": "ratings.csv"}),
        "study import NEW ratings.csv",
        lambda: read_ratings(Source.read(user.site.folder / "ratings.csv")),
    )
    design = {"protocol": "pairwise", "systems": list(samples.SYSTEMS), "sample": size.scored}
    options = f"--protocol pairwise --systems {','.join(samples.SYSTEMS)} --sample {size.scored}"
    yield Row(
        "Create a study on a sample",
        submit(f"/studies/new/?corpus={ids.calls}", "name", **design),
        ask("studies/", "name", corpus="calls", **design),
        f"study create NEW --corpus calls {options}",
    )


def _rating(user: User, study: int, **answers: str) -> tuple[Action, Action]:
    """Each starts from the item that is open when its turn comes."""
    route = f"studies/{study}/rate/"
    page = _chained(lambda: user.get(f"/{route}"), lambda shown: user.send(shown, **answers))
    api = _chained(
        lambda: user.ask(route),
        lambda shown: user.ask(route, assignment=shown.json()["item"]["assignment"], answers=answers),
    )
    return page, api


def _chained(first: Callable, step: Callable) -> Action:
    shown = cache(lambda: [first()])
    return lambda: shown().append(step(shown().pop()))
