"""Which systems share a table of scores, and on which dialogues."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from apps.corpus.models import System
from apps.pipeline.comparing.scope import Scope, Summaries
from secondread.records import is_reference

_NEARLY_ALL = 0.9
_ENOUGH = 0.5


@dataclass(frozen=True)
class Lineup:
    rows: dict[System, Summaries]
    """All on the same dialogues, in the same order."""
    pairs: list[tuple[System, System]]
    """For paired differences: the picks with each system picked among, and a tuned model with its base."""
    left_out: list[dict[str, Any]]

    @property
    def documents(self) -> list[int]:
        return list(next(iter(self.rows.values())))


def candidates(scope: Scope) -> list[System]:
    return scope.chosen or [s for s in scope.everyone if scope.attempted[s.id] and not is_reference(s.name)]


def usable(scope: Scope, system: System) -> set[int]:
    return (scope.attempted[system.id].keys() & scope.references.keys()) - scope.trained[system.id]


def base_of(scope: Scope, system: System) -> System | None:
    """With several prompts, the untuned model is several systems. This is the one that shares the most dialogues."""
    if not (tuned := scope.tuned.get(system.id)):
        return None
    own = usable(scope, system)
    untuned = [s for s in scope.everyone if scope.sources.get(s.model, s.model) == tuned.base]
    shared = {s: len(own & usable(scope, s)) for s in untuned}
    return max(filter(shared.get, shared), key=shared.__getitem__, default=None)


def lineups(scope: Scope) -> list[Lineup]:
    """Systems that were named share one table.

    Otherwise there are as many as it takes, since picks are often on one split and tuned models on another. Each is
    built round one system, and takes the others that did nearly all of its dialogues. The run's picks go first, then
    tuned models, then any system that has not yet been shown on half of its own dialogues.
    """
    cover = {system: usable(scope, system) for system in candidates(scope)}
    bases = {system: base for system in cover if (base := base_of(scope, system))}
    groups: list[tuple[list[System], set[int]]] = []
    if scope.chosen:
        groups.append((scope.chosen, set.intersection(*cover.values())))
    picks = scope.run and scope.run.system_id
    for system in [] if scope.chosen else sorted(cover, key=lambda s: (s.id != picks, s not in bases, -len(cover[s]))):
        wanted = {system, bases.get(system, system)}
        own = set.intersection(*(cover[each] for each in wanted))
        shown = [documents for group, documents in groups if wanted <= set(group)]
        if not own or any(len(documents) >= _ENOUGH * len(own) for documents in shown):
            continue
        group, documents = list(wanted), own
        for other in cover:
            if other not in group and len(documents & cover[other]) >= _NEARLY_ALL * len(own):
                group, documents = [*group, other], documents & cover[other]
        if len(group) > 1 or not shown:
            groups.append((group, documents))
    return [_lineup(scope, group, documents, bases) for group, documents in groups if documents]


def _lineup(scope: Scope, group: Sequence[System], documents: set[int], bases: dict[System, System]) -> Lineup:
    order = [System.Kind.IMPORTED, System.Kind.MODEL, System.Kind.SELECTION, "tuned", System.Kind.REVIEWED]
    group = sorted(group, key=lambda system: (order.index(scope.role(system)), system.id))
    pairs = [(system, bases[system]) for system in group if bases.get(system) in group]
    if scope.run and scope.run.system in group:
        pairs[:0] = [(scope.run.system, member) for member in scope.members(scope.run) if member in group]
    rows = {system: {d: scope.attempted[system.id][d] for d in sorted(documents)} for system in group}
    return Lineup(rows, pairs, _left_out(scope, group, documents))


def _left_out(scope: Scope, group: Sequence[System], documents: set[int]) -> list[dict[str, Any]]:
    """Of the dialogues that any of these systems did, each under the first cause that applies."""
    rest = set().union(*(scope.attempted[system.id] for system in group)) - documents
    causes: list[tuple[str, str | None, set[int]]] = [("no_reference", None, rest - scope.references.keys())]
    causes += [("trained", system.name, scope.trained[system.id]) for system in group]
    causes += [("no_summary", system.name, rest - scope.attempted[system.id].keys()) for system in group]
    found = []
    for cause, system, concerned in causes:
        if count := len(rest & concerned):
            found.append({"cause": cause, "system": system, "dialogues": count})
            rest -= concerned
    return found
