"""Tables 2 to 4 of the paper: each system against the references."""

from collections.abc import Iterator, Sequence
from typing import Any

from apps.pipeline.comparing.lineups import Lineup, base_of, candidates, usable
from apps.pipeline.comparing.measures import Measured
from apps.pipeline.comparing.scope import EMPTY, Scope
from apps.pipeline.comparing.tuned import SOURCES
from secondread.engines.hub import short_name
from secondread.metrics import kept
from secondread.metrics.scoring import signatures
from secondread.metrics.tally import Tally


def table(scope: Scope, lineup: Lineup, measured: Sequence[Measured]) -> dict[str, Any]:
    """`measured` starts with the overlap figures, and holds no kind that lacks any."""
    documents, tallies = lineup.documents, dict[str, Tally]()
    figures = [each.figures(list(lineup.rows.values())) for each in measured]
    for each, own in zip(measured, figures, strict=True):
        tallies |= each.tallies(own, documents)
    places = {system: range(n * len(documents), (n + 1) * len(documents)) for n, system in enumerate(lineup.rows)}
    languages = {scope.languages[document] for document in documents}
    return {
        "dialogues": len(documents),
        "rows": [
            {
                "system": system.name,
                "role": scope.role(system),
                "metrics": {key: tally.estimate(places[system]).as_json() for key, tally in tallies.items()},
                "words": float(kept.lengths(figures[0])[places[system]].mean()),
                "empty": list(summaries.values()).count(EMPTY),
            }
            for system, summaries in lineup.rows.items()
        ],
        "differences": [
            {
                "system": system.name,
                "against": other.name,
                "metrics": {key: t.difference(places[system], places[other]).as_json() for key, t in tallies.items()},
            }
            for system, other in lineup.pairs
        ],
        "left_out": lineup.left_out,
        "signatures": signatures(tallies, languages, {len(scope.references[document]) for document in documents}),
    }


def coverage(scope: Scope) -> list[dict[str, Any]]:
    return [
        {
            "system": system.name,
            "role": scope.role(system),
            "dialogues": len(scope.attempted[system.id]),
            "trained": len(scope.attempted[system.id].keys() & scope.trained[system.id]),
            "scorable": len(usable(scope, system)),
        }
        for system in candidates(scope)
    ]


def tunings(scope: Scope) -> Iterator[dict[str, Any]]:
    for system in candidates(scope):
        if tuned := scope.tuned.get(system.id):
            base = base_of(scope, system)
            yield {
                "system": system.name,
                "base_model": short_name(tuned.base),
                "base": base and base.name,
                "examples": {source: tuned.examples[source] for source in SOURCES},
            }
