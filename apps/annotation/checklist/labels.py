"""What people said of an audit's abstracts, by document id and criterion code. "Does not apply" is no label."""

import json
from collections import defaultdict

from apps.annotation.checklist import marks
from apps.annotation.checklist.models import Exposure
from apps.annotation.design import design_of
from apps.annotation.models import Study
from apps.annotation.stored import pseudonyms
from apps.core import sql
from apps.corpus import abstracts
from apps.corpus.models import Document
from secondread.consort.records import Labelled

Labels = dict[int, dict[str, bool]]

_SETTLED = """
    SELECT made.id, CAST(answers AS TEXT) FROM annotation_adjudication made
    JOIN annotation_item item ON item.id = item_id WHERE study_id = %s
"""


def final(study: Study, *, only: int | None = None) -> Labels:
    """The adjudicated answer, else that of a full set of reviewers who agree.

    A criterion is left out while it is disputed, also where the dispute is between an answer and "does not apply".
    `only` is one item's id.
    """
    [phase] = design_of(study).phases
    codes = {question.id: question.name for question in phase.questions}
    sheets, documents, found = marks.sheets(study, only=only), _documents(study), {}
    settled, adjudications = marks.settled(study, sheets), dict(sql.rows(_SETTLED, study.id))
    for item, own in sheets.items():
        if item in settled:
            rows = json.loads(adjudications[settled[item]])
            given = {codes[row["question"]]: row["value"] == "yes" for row in rows if row["value"]}
        elif len(own) >= phase.raters_per_item:
            columns = zip(codes.values(), zip(*(sheet.marks for sheet in own), strict=True), strict=True)
            given = {
                code: said[0] == "y" for code, said in columns if said.count(said[0]) == len(own) and said[0] != "-"
            }
        else:
            continue
        if given:
            found[documents[item]] = given
    return dict(sorted(found.items()))


def labelled(study: Study) -> list[Labelled]:
    """The final labels with their abstracts, in the order of `final`."""
    given, questions = final(study), {question.name: question.prompt for question in design_of(study).questions}
    documents = Document.objects.filter(id__in=study.items.values("document")).defer("search_text")
    return [Labelled(abstracts.abstract_of(each), given[each.id], questions) for each in documents if each.id in given]


def by_reviewer(study: Study) -> dict[str, Labels]:
    """By pseudonym, the own answers of those who count. Adjudication changes none."""
    codes = [question.name for question in design_of(study).questions]
    sheets, documents = marks.sheets(study), _documents(study)
    found: dict[int, Labels] = defaultdict(dict)
    for item, own in sheets.items():
        for sheet in own:
            given = zip(codes, sheet.marks, strict=True)
            found[sheet.rater][documents[item]] = {code: mark == "y" for code, mark in given if mark != "-"}
    return {name: found[rater] for rater, name in pseudonyms(study.raters.all()).items() if rater in found}


def exposed(study: Study, *, only: int | None = None) -> set[int]:
    """The documents on which an answer that counts was given, or changed, with a checker's verdicts in view."""
    sheets, documents = marks.sheets(study, only=only), _documents(study)
    if design_of(study).phases[0].assisted:
        return {documents[item] for item in sheets}
    before = dict(Exposure.objects.filter(checker__study=study).values_list("assignment", "before"))
    return {
        documents[item]
        for item, own in sheets.items()
        if any(before.get(sheet.assignment, sheet.marks) != sheet.marks for sheet in own)
    }


def _documents(study: Study) -> dict[int, int]:
    return dict(sql.rows("SELECT id, document_id FROM annotation_item WHERE study_id = %s", study.id))
