"""Figure 3 of the paper: how often each member of the pool was picked."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from apps.pipeline.comparing.scope import Scope
from apps.pipeline.models import Run, Selection
from secondread.agreement.intervals import share
from secondread.engines.hub import short_name


def win_rates(scope: Scope, run: Run) -> dict[str, Any] | None:
    picked = scope.within(run.selections.filter(state=Selection.State.PICKED))
    if not (rows := list(picked.values_list("document", "winner__system", "responders"))):
        return None
    members, models = scope.members(run), run.settings["responders"]
    answered = [responders for _, _, responders in rows if responders] if len(models) > 1 else []
    names = dict(zip(models, map(short_name, models), strict=True))
    if len(set(names.values())) < len(models):
        names = {model: model for model in models}
    return {
        "dialogues": len(rows),
        "trained": len(scope.learnt_by(members) & {document for document, _, _ in rows}),
        "writers": {system.name: _rate([[winner] for _, winner, _ in rows], system.id) for system in members},
        "responders": {name: _rate(answered, model) for model, name in names.items() if answered},
    }


def _rate(winners: Sequence[list], entrant: object) -> dict[str, Any]:
    """`winners` has a list for each dialogue."""
    wins, contests = np.array([own.count(entrant) for own in winners]), np.array([len(own) for own in winners])
    return share(wins, contests, np.arange(len(winners))).as_json() | {"wins": int(wins.sum())}
