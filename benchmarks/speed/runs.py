"""Finished runs, with the tests' scripted engine for models."""

import json
from collections import deque
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from django.db import connection, transaction
from django.db.models import Model

from apps.core import sql
from apps.corpus.models import Corpus, Document, Summary
from apps.pipeline import execution, runs, tuning, workers
from apps.pipeline.comparing import measures
from apps.pipeline.comparing.report import OVERLAP, SUBPOOLS, Comparison
from apps.pipeline.comparing.scope import Scope
from apps.pipeline.models import Entry, Measure, QAPair, Run, Selection, Worker
from tests.overlong import Limited
from tests.scripted import ScriptedEngine, scripted_pool, scripted_tune

WRITERS = ["keeps-1", "keeps-3"]
_REALLY_DONE = 40


@cache
def _worker() -> Worker:
    return workers.register([])


def do(run: Run, engine: type = ScriptedEngine) -> Run:
    calls: deque = deque(maxlen=0)
    tuning.tune = lambda job, waiting: scripted_tune(job, calls)
    execution.open_pool = lambda *_: scripted_pool(calls, None, engine)
    execution.execute(run.id, _worker())
    run.refresh_from_db()
    assert run.state == Run.State.DONE, run.error
    return run


def start(method: str, corpus: str, **more: Any) -> Run:
    more = {"models": WRITERS[:1]} | more
    return runs.create_run(method=method, corpus=Corpus.objects.get(name=corpus), **more)


def shortened() -> Run:
    return do(start("quartz", "long", models=["keeps-1-narrow"]), Limited)


def quartz() -> Run:
    """It does a few dialogues, and their comparison. The other dialogues get copies of those rows."""
    run = do(start("quartz", "calls", models=WRITERS, limit=_REALLY_DONE))
    subpools = do(Comparison(Scope(run.corpus)).start(SUBPOOLS))
    done = list(run.selections.filter(state=Selection.State.PICKED).values_list("document", flat=True))
    systems = list(run.corpus.systems.values_list("id", flat=True))
    measures.start(Scope(run.corpus), OVERLAP, list(run.selections.values_list("document", flat=True)), systems)
    rest = run.corpus.documents.exclude(selections__run=run).values_list("id", flat=True)
    with transaction.atomic():
        _copy({document: done[place % len(done)] for place, document in enumerate(rest)}, run, subpools)
    return run


def _copy(originals: dict[int, int], run: Run, subpools: Run) -> None:
    """`originals` gives, for each dialogue, the one whose rows it gets."""
    sql.rows("CREATE TEMPORARY TABLE twin (copy INTEGER PRIMARY KEY, original INTEGER)")
    with connection.cursor() as cursor:
        cursor.executemany("INSERT INTO twin VALUES (%s, %s)", originals.items())
    by_document = "JOIN twin ON original = old.document_id"
    by_selection = f"""
        JOIN pipeline_selection was ON was.id = old.selection_id AND was.run_id = {run.id}
        JOIN twin ON original = was.document_id
        JOIN pipeline_selection new ON new.run_id = {run.id} AND new.document_id = copy
    """
    own = ", ".join(str(system.id) for system in run.corpus.systems.filter(kind="model"))
    _insert(Summary, f"{by_document} WHERE system_id IN ({own})", document_id="copy")
    _insert(Summary, f"{by_document} WHERE system_id = {run.system_id}", document_id="copy", parent_id=_same("parent"))
    _insert(Selection, f"{by_document} WHERE run_id = {run.id}", document_id="copy", winner_id=_same("winner"))
    _insert(QAPair, by_selection, selection_id="new.id")
    _insert(Entry, by_selection, selection_id="new.id", summary_id=_same("summary"))
    picked = "SELECT selected_id FROM twin JOIN corpus_document o ON o.id = original WHERE copy = corpus_document.id"
    sql.rows(f"UPDATE corpus_document SET selected_id = ({picked}) WHERE id IN (SELECT copy FROM twin)")
    _copy_figures(originals, subpools)


def _same(summary: str) -> str:
    """The copy's summary from the same system."""
    system = f"SELECT system_id FROM corpus_summary WHERE id = old.{summary}_id"
    return f"(SELECT id FROM corpus_summary WHERE document_id = copy AND system_id = ({system}))"


def _insert(model: type[Model], rest: str, **changed: str) -> None:
    table, columns = model._meta.db_table, [field.column for field in model._meta.fields if not field.primary_key]
    values = ", ".join(changed.get(column, f'old."{column}"') for column in columns)
    names = ", ".join(f'"{column}"' for column in columns)
    sql.rows(f"INSERT INTO {table} ({names}) SELECT {values} FROM {table} old {rest} ORDER BY copy, old.id")


def _copy_figures(originals: dict[int, int], subpools: Run) -> None:
    """These hold summaries' ids inside their JSON."""
    ids: dict[int, list[int]] = {document: [0] for document in Document.objects.values_list("id", flat=True)}
    for document, summary in sql.rows("SELECT document_id, id FROM corpus_summary ORDER BY document_id, system_id"):
        ids[document].append(summary)

    def places(document: int, summaries: Iterable[int | str]) -> list[int]:
        return [ids[document].index(int(summary)) for summary in summaries]

    def own(document: int, at: Sequence[int]) -> str:
        return str([ids[document][place] for place in at])

    picks = {s.document_id: places(s.document_id, s.subpool_picks) for s in subpools.selections.all()}
    sql.rows("ALTER TABLE twin ADD picks TEXT")
    with connection.cursor() as cursor:
        changes = [(own(copy, picks[original]), copy) for copy, original in originals.items()]
        cursor.executemany("UPDATE twin SET picks = %s WHERE copy = %s", changes)
    among = f"JOIN twin ON original = old.document_id WHERE run_id = {subpools.id}"
    _insert(Selection, among, document_id="copy", subpool_picks="picks")

    measures = {
        m.document_id: (places(m.document_id, m.references), places(m.document_id, m.figures), m.figures.values())
        for m in Measure.objects.all()
    }
    texts = {document: list(map(json.dumps, figures)) for document, (_, _, figures) in measures.items()}
    rows = []
    for copy, original in originals.items():
        references, summaries, _ = measures[original]
        figures = ", ".join(f'"{ids[copy][at]}": {text}' for at, text in zip(summaries, texts[original], strict=True))
        rows.append((copy, OVERLAP, own(copy, references), f"{{{figures}}}", ""))
    sql.insert(Measure, ("document_id", "kind", "references", "figures", "method"), rows)
