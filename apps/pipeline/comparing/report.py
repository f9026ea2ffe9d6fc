"""A comparison as one JSON document, and the work that it still needs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from apps.annotation import wording
from apps.annotation.models import Question
from apps.pipeline.comparing import measures, pools, scores
from apps.pipeline.comparing.judges import judge_tables
from apps.pipeline.comparing.lineups import lineups
from apps.pipeline.comparing.scope import Scope, Summaries
from apps.pipeline.comparing.wins import win_rates
from apps.pipeline.models import Measure, Run
from secondread.errors import UserError
from secondread.formats.tables import csv_lines
from secondread.reporting import comparison, latex
from secondread.reporting.comparison_sheet import comparison_rows
from secondread.reporting.parts import Section

OVERLAP, BERTSCORE, SUBPOOLS = WORK = ("overlap", "bertscore", "subpools")
FILES = [f"{part}.{suffix}" for part in ("comparison", *comparison.PARTS) for suffix in ("csv", "tex")]


class Comparison:
    """As things stand when it is made. It calls no model and reads no summary's text."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self._lineups, self._subpools = scope, lineups(scope), pools.run_of(scope)
        self._unpicked = pools.lacking(scope)
        picked = pools.picks_of(scope, self._subpools) if self._subpools and not self._unpicked else []
        self._picked = picked if any(picked) else []
        self._scorable = pools.scorable(scope, self._picked)
        self.is_outdated = False
        """Whether `start` has done or begun work that this lacks."""

    @cached_property
    def _measured(self) -> dict[str, measures.Measured]:
        return {kind: measures.Measured(self.scope, kind) for kind in Measure.Kind.values}

    def _lacking(self, kind: str) -> set[int]:
        rows = [row for lineup in self._lineups for row in lineup.rows.values()]
        return self._measured[kind].lacking([*rows, *self._scorable])

    def _complete(self, rows: Sequence[Summaries]) -> list[measures.Measured]:
        """BERTScore never stands alone."""
        overlap, bertscore = self._measured.values()
        return [] if not any(rows) or overlap.lacking(rows) else [overlap, *[bertscore] * (not bertscore.lacking(rows))]

    def start(self, work: str) -> Run | None:
        """Returns the run to wait for, unless the work is done."""
        if work == SUBPOOLS:
            self.is_outdated = True
            return pools.start(self.scope)
        if work == BERTSCORE and not self.scope.references:
            raise UserError(_("BERTScore needs references, and these dialogues have none."))
        systems = {system for lineup in self._lineups for system in lineup.rows}
        systems.update(self.scope.members(self.scope.run) if self.scope.run and self._picked else ())
        documents = self._lacking(work)
        self.is_outdated |= bool(documents)
        return measures.start(self.scope, work, documents, {system.id for system in systems}) if documents else None

    def document(self, user: User | None) -> dict[str, Any]:
        scope, run = self.scope, self.scope.run
        ready = [(lineup, self._complete(list(lineup.rows.values()))) for lineup in self._lineups]
        sizes, measured = None, self._complete(self._scorable)
        if self._subpools and self._picked and (measured or not any(self._scorable)):
            sizes = pools.figures(scope, self._subpools, self._picked, measured)
        waiting = {kind: (self._lacking(kind), measures.latest_run(scope, kind)) for kind in self._measured}
        return {
            "corpus": scope.corpus.name,
            "split": scope.split,
            "run": run and run.id,
            "dialogues": len(scope.languages),
            "with_references": len(scope.references),
            "systems": scores.coverage(scope),
            "scores": [scores.table(scope, lineup, complete) for lineup, complete in ready if complete],
            "tuned": list(scores.tunings(scope)),
            "wins": run and win_rates(scope, run),
            "judges": list(judge_tables(scope, user)),
            "pool_size": sizes,
            "pending": {
                work: {"dialogues": len(documents), "run": its.id if its and its.state != Run.State.DONE else None}
                for work, (documents, its) in (waiting | {SUBPOOLS: (self._unpicked, self._subpools)}).items()
                if documents
            },
        }


def sections(document: dict[str, Any], *, drawn: bool = False) -> dict[str, Section]:
    """With the built-in scales under their names in the reader's language."""
    judges = [
        own | {"scales": {name: wording.name(Question(name=name, prompt=text)) for name, text in own["scales"].items()}}
        for own in document["judges"]
    ]
    return comparison.sections(document | {"judges": judges}, drawn=drawn)


def file(document: dict[str, Any], name: str) -> list[str]:
    """One of `FILES`."""
    part, _dot, suffix = name.partition(".")
    parts = [part] if part in comparison.PARTS else comparison.PARTS
    if OVERLAP in document["pending"] and {"scores", "pools"} & set(parts):
        raise UserError(_("Some summaries have no scores yet. Open the comparison, or start that work, and try again."))
    if suffix == "csv":
        return list(csv_lines(comparison_rows(document, parts)))
    shown = [section for key, section in sections(document).items() if key in parts and section.everything]
    return [latex.report_latex(shown, comparison.methods(document))]
