"""A study's report."""

from collections import defaultdict
from typing import Any

from apps.annotation import adjudication, answers, judging, methods, monitoring
from apps.annotation.checklist import report as audit_report
from apps.annotation.models import Exclusion, Question, Study
from apps.annotation.review import signed
from apps.annotation.stored import Catalogue
from apps.annotation.studies import describe
from apps.corpus.models import Corpus
from secondread.agreement import report as statistics
from secondread.agreement.coded import Coded
from secondread.agreement.outcomes import outcomes
from secondread.agreement.ratings import Kind, Rating


def report(study: Study, *, names: bool = False) -> dict[str, Any]:
    """The statistics of `secondread.agreement.report`, with how the study was run."""
    catalogue = Catalogue(study, names=names)
    questions = catalogue.design.questions
    raters = [rater for rater in catalogue.raters.values() if not rater.excluded]
    ratings = {question.name: catalogue.ratings(question, raters) for question in questions}
    found = statistics.report(ratings, {question.name: catalogue.asked(question) for question in questions})

    settled: dict[int, list[tuple]] = defaultdict(list)
    for each in (adjudications := adjudication.standing(study)).values():
        for asked, rows in answers.from_json(each.answers).items():
            settled[asked] += [(each.item_id, each.adjudicator_id, *row, None, None) for row in rows if any(row)]
    for question in questions:
        own = found["questions"][question.name]
        own |= {"prompt": question.prompt, "phase": question.phase + 1}
        if catalogue.design.texts == Corpus.Kind.EXPLANATIONS:
            own["unit"] = "abstract"
        if settled[question.id] and own["ratings"]:
            own["adjudication"] = _adjudicated(catalogue, question, ratings[question.name], settled[question.id])

    exclusions = Exclusion.objects.filter(rater__study=study, undone_at=None).select_related("rater").order_by("id")
    whole = {
        "study": describe(study),
        **found,
        "exclusions": [
            {
                "rater": catalogue.names[each.rater_id],
                "reason": each.reason,
                "items": each.rater.rated,
            }
            for each in exclusions
        ],
        "checks": monitoring.check_totals(catalogue),
        "adjudicated": len(adjudications),
    }
    if shortened := judging.left_out(study):
        whole["shortened"] = {catalogue.names[judge]: len(items) for judge, items in shortened.items()}
    if study.is_review:
        whole["review"] = signed.figures(catalogue)
    if study.is_audit:
        whole["audit"] = audit_report.figures(study)
    return whole | {"methods": methods.paragraph(catalogue, whole)}


def _adjudicated(catalogue: Catalogue, question: Question, ratings: list[Rating], rows: list[tuple]) -> dict[str, Any]:
    """The outcomes if everyone had given the settled answer, so that each item weighs as much as before."""
    values = {rating.item: rating.value for rating in catalogue.as_ratings(question, rows)}
    replaced = [r._replace(value=values[r.item]) if r.item in values else r for r in ratings if not r.model]
    asked = catalogue.asked(question)
    coded = Coded.of(replaced, asked.scale, asked.systems)
    return {"items": len({row[0] for row in rows})} | outcomes(coded, Kind(question.kind))
