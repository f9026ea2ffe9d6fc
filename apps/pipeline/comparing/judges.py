"""Table 6 of the paper: each judge's mean scores, by system and scale."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from django.contrib.auth.models import User

from apps.annotation.access import Right, allowed
from apps.annotation.design import design_of
from apps.annotation.models import Answer, Question, Rater, Slot, Study
from apps.pipeline.comparing.scope import Scope
from apps.pipeline.models import Run
from secondread.agreement import intervals
from secondread.agreement.ratings import Kind, number
from secondread.records import is_reference


def judge_tables(scope: Scope, user: User | None) -> Iterator[dict[str, Any]]:
    """Only from studies whose results this account may read. The command line has none, and reads them all."""
    judged = scope.corpus.runs.filter(method=Run.Method.JUDGE, state=Run.State.DONE)
    for study in Study.objects.filter(id__in=judged.values("study")):
        if user is not None and not allowed(study.id, Right.READ, invitation=None, user=user):
            continue
        for judge in study.raters.filter(role=Rater.Role.MODEL):
            for phase in design_of(study).phases:
                scales = [question for question in phase.questions if question.kind == Kind.SCALE]
                if scales and (figures := _figures(scope, judge, scales)):
                    yield {"study": study.name, "study_id": study.id, "judge": judge.name, **figures}


def _figures(scope: Scope, judge: Rater, scales: Sequence[Question]) -> dict[str, Any] | None:
    """On the dialogues where it scored every system on every scale."""
    answers = Answer.objects.filter(assignment__rater=judge, question__in=scales, weighted__isnull=False)
    by_item: dict[int, dict[int, Any]] = defaultdict(dict)
    for item, question, weighted in answers.values_list("assignment__item", "question", "weighted"):
        by_item[item][question] = weighted
    systems = {s.name: s for s in scope.everyone if not scope.chosen or s in scope.chosen or is_reference(s.name)}
    scores: dict[str, dict[int, list[float]]] = defaultdict(dict)
    texts = {}
    slots = Slot.objects.filter(item__study=judge.study_id, system__in=systems)
    for item, name, document, text in slots.values_list("item", "system", "item__document", "item__dialogue"):
        if document in scope.languages and len(by_item.get(item, ())) == len(scales):
            scores[name][document], texts[document] = [by_item[item][scale.id] for scale in scales], text
    documents = sorted(document for document in texts if all(document in own for own in scores.values()))
    if not documents:
        return None
    dialogue = np.unique([texts[document] for document in documents], return_inverse=True)[1]
    ends = list(map(_ends, scales))

    def mean(values: np.ndarray, among: tuple[float, float]) -> dict[str, Any]:
        return intervals.mean(values, np.ones(len(values)), dialogue, *among).as_json()

    rows = []
    for name in filter(scores.__contains__, systems):
        own = np.array([scores[name][document] for document in documents])
        rows.append(
            {
                "system": name,
                "role": scope.role(systems[name]),
                "scores": {scale.name: mean(own[:, n], ends[n]) for n, scale in enumerate(scales)},
                "mean": mean(own.mean(axis=1), ends[0]) if len(scales) > 1 and len(set(ends)) == 1 else None,
                "trained": len(scope.trained[systems[name].id].intersection(documents)),
            }
        )
    return {"dialogues": len(documents), "scales": {scale.name: scale.prompt for scale in scales}, "rows": rows}


def _ends(scale: Question) -> tuple[float, float]:
    """Words count as 1, 2 and so on."""
    numbers = [point for point in map(number, scale.values) if point is not None]
    return (min(numbers), max(numbers)) if len(numbers) == len(scale.values) else (1, len(scale.values))
