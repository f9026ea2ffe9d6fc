"""An audit's abstracts, and everyone's answers on them as grids. Every figure and file starts from `Audit`."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from apps.annotation.checklist import audits, labels, marks, verdicts
from apps.annotation.design import design_of
from apps.annotation.models import Adjudication, Answer, Rater, Study
from apps.annotation.stored import pseudonyms
from apps.corpus import abstracts
from secondread.agreement.readings import sentences
from secondread.consort import adherence
from secondread.consort.grids import STATES, State, answered, grid
from secondread.consort.records import Abstract
from secondread.errors import UserError
from secondread.text import listed

REVIEWERS = "reviewers"
_MARKED = {marks.MARKS["yes"]: State.YES, marks.MARKS["no"]: State.NO, marks.MARKS[""]: State.NOT_APPLICABLE}


class Audit:
    """As things stand when each part is first read. Rows follow the corpus's order."""

    def __init__(self, study: Study, *, only: int | None = None) -> None:
        """`only` is a document's id, for the page of one abstract."""
        if not study.is_audit or study.corpus is None:
            raise UserError(_('"{name}" is not an audit.').format(name=study.name))
        self.study, self.corpus, self.checklist = study, study.corpus, audits.checklist_of(study)
        [self.phase] = design_of(study).phases
        items = study.items.all() if only is None else study.items.filter(document=only)
        self._documents = abstracts.scorable(self.corpus).filter(id__in=items.values("document")).order_by("id")
        self.documents: dict[int, int] = dict(items.order_by("document").values_list("id", "document"))
        """By item id."""
        self.rows = {document: row for row, document in enumerate(self.documents.values())}
        self._item = None if only is None else next(iter(self.documents), 0)
        self._verdicts: dict[int, np.ndarray] = {}

    @cached_property
    def abstracts(self) -> list[Abstract]:
        return [abstracts.abstract_of(document) for document in self._documents]

    @cached_property
    def checkers(self) -> list[Rater]:
        return list(verdicts.checkers(self.study))

    @cached_property
    def labels(self) -> labels.Labels:
        return labels.final(self.study, only=self._item)

    @cached_property
    def exposed(self) -> set[int]:
        return labels.exposed(self.study, only=self._item)

    @cached_property
    def reviewers(self) -> dict[str, np.ndarray]:
        """By pseudonym, the independent answers of those who count."""
        found: dict[int, np.ndarray] = defaultdict(self._blank)
        for row, sheets in self._sheets.items():
            for sheet in sheets:
                found[sheet.rater][row] = list(map(_MARKED.__getitem__, sheet.marks))
        return {name: found[rater] for rater, name in pseudonyms(self.study.raters.all()).items() if rater in found}

    @cached_property
    def agreement(self) -> dict[str, Any]:
        return adherence.agreement(self.reviewers, self.checklist)

    @cached_property
    def final(self) -> np.ndarray:
        """The final labels, and in each cell that has none, why."""
        states = grid((self.labels.get(document, {}) for document in self.rows), self.checklist.codes)
        adjudicated = set(Adjudication.objects.filter(item__study=self.study).values_list("item__document", flat=True))
        documents = list(self.rows)
        for row in np.flatnonzero(~answered(states).all(axis=1)).tolist():
            sheets = self._sheets.get(row, [])
            settled = documents[row] in adjudicated and marks.differ(sheets)
            if not settled and len(sheets) < self.phase.raters_per_item:
                continue
            for column in np.flatnonzero(~answered(states[row])).tolist():
                given = {_MARKED[sheet.marks[column]] for sheet in sheets}
                if settled or given == {State.NOT_APPLICABLE}:
                    states[row, column] = State.NOT_APPLICABLE
                elif len(given) > 1:
                    states[row, column] = State.DISPUTED
        return states

    @cached_property
    def progress(self) -> list[str]:
        """Each row's: finished, disputed or pending."""
        waiting = [(self.final == state).any(axis=1) for state in (State.PENDING, State.DISPUTED)]
        return np.select(waiting, [State.PENDING.key, State.DISPUTED.key], "finished").tolist()

    def states(self, checker: Rater | None) -> np.ndarray:
        """One checker's verdicts, or with none, the final answers."""
        if checker is None:
            return self.final
        if checker.id in self._verdicts:
            return self._verdicts[checker.id]
        states, columns = self._blank(), {question.id: place for place, question in enumerate(self.phase.questions)}
        given = Answer.objects.filter(assignment__rater=checker).values_list("assignment__item", "question", "value")
        for item, question, value in given:
            states[self.rows[self.documents[item]], columns[question]] = STATES.get(value, State.UNDECIDED)
        return self._verdicts.setdefault(checker.id, states)

    def source(self, choice: str = "") -> Rater | None:
        """`choice` is "reviewers", or a checker. Default: the earliest checker, until there are final answers."""
        if choice == REVIEWERS or (not choice and (self.labels or not self.checkers)):
            return None
        return self.checker(choice) if choice else self.checkers[0]

    def checker(self, choice: str) -> Rater:
        """By its id, or else by its name."""
        known = {each.name.casefold(): each for each in self.checkers} | {str(each.id): each for each in self.checkers}
        if found := known.get(choice.casefold()):
            return found
        said = _('This audit has no verdicts from a checker "{name}".').format(name=choice)
        names = listed([each.name for each in self.checkers])
        raise UserError(sentences(said, _("There are: {names}.").format(names=names) * bool(names)))

    @cached_property
    def _sheets(self) -> dict[int, list[marks.Sheet]]:
        """By row."""
        found = marks.sheets(self.study, only=self._item)
        return {self.rows[document]: found[item] for item, document in self.documents.items() if item in found}

    def _blank(self) -> np.ndarray:
        return np.full((len(self.rows), len(self.checklist.criteria)), State.PENDING, dtype=np.int8)


def described(checker: Rater) -> dict[str, Any]:
    return {"id": checker.id, "name": checker.name, "identity": checker.model, "abstracts": checker.rated}
