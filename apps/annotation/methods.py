"""A study's methods paragraph, written from its settings and from what really happened."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from apps.annotation import wording
from apps.annotation.checklist import report as audit_report
from apps.annotation.design import Phase
from apps.annotation.models import Item, Protocol, Question, Rater
from apps.annotation.stored import Catalogue
from apps.annotation.studies import counted_items, coverage
from apps.core import sql
from apps.corpus.models import Corpus
from secondread.agreement.ratings import Kind
from secondread.language import numeral
from secondread.reporting.methods import statistical_methods
from secondread.review.layout import review_methods
from secondread.text import listed

Report = dict[str, Any]


def paragraph(catalogue: Catalogue, report: Report) -> str:
    design = catalogue.design
    if catalogue.study.is_audit:
        return " ".join([*audit_report.methods(catalogue, report), *_quality(report), statistical_methods({})])
    said = [*_who_and_what(catalogue, report)]
    if catalogue.study.is_review:
        [phase] = design.phases
        done = review_methods(report["review"], phase.systems, phase.template, hints=phase.hints)
        return " ".join([*said, *done, *_quality(report), statistical_methods({})])
    for phase in design.phases:
        said += _phase(catalogue, phase, report)
    return " ".join(
        [
            *said,
            *_quality(report),
            *_judges(catalogue, report),
            statistical_methods(wording.report_as_shown(report)["questions"]),
        ]
    )


def ratings_per_item(catalogue: Catalogue, phase: Phase) -> Counter[int]:
    """How many of a phase's items have each number of human ratings."""
    statement = """
        SELECT size, COUNT(*) FROM (
            SELECT (
                SELECT COUNT(*) FROM annotation_assignment JOIN annotation_rater rater ON rater.id = rater_id
                WHERE item_id = item.id AND state = 'rated' AND NOT excluded AND role <> 'model'
            ) AS size
            FROM annotation_item item WHERE item.study_id = %s AND item.phase = %s AND use = 'rated'
        ) sizes GROUP BY size
    """
    return Counter(dict(sql.rows(statement, catalogue.study.id, phase.place)))


def _who_and_what(catalogue: Catalogue, report: Report) -> Iterator[str]:
    study, definition = catalogue.study, catalogue.study.definition
    people = [rater for rater in catalogue.raters.values() if rater.counts and rater.rated]
    if report["study"]["simulated"]:
        yield _("These ratings are simulated.")
    if study.imported_from:  # Not the files' names, which are often the raters'.
        dialogues = len({dialogue for _, dialogue, use in catalogue.items.values() if use == Item.Use.RATED})
        yield _("The ratings were collected with another tool.")
        if dialogues < study.item_count:
            yield ngettext(
                "They cover {items}, from {count} dialogue.", "They cover {items}, from {count} dialogues.", dialogues
            ).format(items=counted_items(study.item_count), count=numeral(dialogues))
        else:
            yield _("They cover {items}.").format(items=counted_items(study.item_count))
        return
    if catalogue.design.texts == Corpus.Kind.EXPLANATIONS:
        yield ngettext("{count} person graded {replies}.", "{count} people graded {replies}.", len(people)).format(
            count=numeral(len(people)), replies=coverage(study)
        )
        return
    if definition["split"]:
        source = _("the {split} split of {corpus}").format(split=definition["split"], corpus=definition["corpus"])
    else:
        source = pgettext("where dialogues come from", "{corpus}").format(corpus=definition["corpus"])
    if (dialogues := definition["sample"] or study.eligible) < study.eligible:
        yield _("We drew {count} of {eligible} eligible dialogues at random from {source} (seed {seed}).").format(
            count=numeral(dialogues), eligible=numeral(study.eligible), source=source, seed=definition["seed"]
        )
    else:
        yield ngettext(
            "We used the {count} dialogue of {source} that had a summary from every system.",
            "We used the {count} dialogues of {source} that had a summary from every system.",
            dialogues,
        ).format(count=numeral(dialogues), source=source)
    if not people:
        yield _("No person has rated them.")
        return
    crowd = sum(bool(rater.participant) for rater in people)
    owners = sum(bool(rater.user_id) and rater.role != rater.Role.ANNOTATOR for rater in people)
    who = ngettext("{count} person", "{count} people", len(people)).format(count=numeral(len(people)))
    if crowd == len(people):
        who = _("{people}, all recruited through an open link").format(people=who)
    elif crowd:
        who = _("{people}, {count} recruited through an open link").format(people=who, count=numeral(crowd))
    if definition["consent"]:
        yield _(
            "They were rated by {people}, after giving consent, without being told which system wrote a "
            "summary, and each in their own random order."
        ).format(people=who)
    else:
        yield _(
            "They were rated by {people}, without being told which system wrote a summary, and each in "
            "their own random order."
        ).format(people=who)
    if owners:
        yield ngettext(
            "Of these, {count} ran the study, and so could have looked the systems up.",
            "Of these, {count} ran the study, and so could have looked the systems up.",
            owners,
        ).format(count=numeral(owners))
    if not study.closed_at:
        yield _("The study was still open when this was written.")


def _phase(catalogue: Catalogue, phase: Phase, report: Report) -> Iterator[str]:
    task = _task(catalogue, phase)
    if len(catalogue.design.phases) > 1 and not catalogue.study.imported_from:
        yield _("In phase {number}, the task was to {task}.").format(number=phase.number, task=task)
    else:
        yield _("The task was to {task}.").format(task=task)
    yield _questions(phase)
    sizes = ratings_per_item(catalogue, phase)
    if not (total := sum(size * items for size, items in sizes.items())):
        yield from [_("No person reached this phase.")] * bool(report["study"]["rated"])
        return
    figures = [report["questions"][question.name] for question in phase.questions]
    spread = str(min(sizes))
    if len(sizes) > 1:
        spread = _("{least} to {most} (mean {mean})").format(
            least=min(sizes), most=max(sizes), mean=numeral(total / phase.items, ".1f")
        )
    raters = max(own["raters"] for own in figures)
    yield ngettext(
        "It had {count} rater and {items}, each rated by {spread}.",
        "It had {count} raters and {items}, each rated by {spread}.",
        raters,
    ).format(count=numeral(raters), items=counted_items(phase.items), spread=spread)
    asked = total * len(figures)
    if phase.protocol in (Protocol.LIKERT, Protocol.PAIRWISE) and (gaps := asked - sum(f["ratings"] for f in figures)):
        yield _("Of the {asked} answers that this makes, {gaps} were missing or “cannot judge”.").format(
            asked=numeral(asked), gaps=numeral(gaps)
        )
    aids = []
    if phase.practice:
        aids.append(
            ngettext(
                "began with {count} practice item with feedback",
                "began with {count} practice items with feedback",
                phase.practice,
            ).format(count=numeral(phase.practice))
        )
    if phase.checks:
        aids.append(
            ngettext("met up to {count} attention check", "met up to {count} attention checks", phase.checks).format(
                count=numeral(phase.checks)
            )
        )
    if aids:
        yield _("Raters {did}; these count in no statistic.").format(did=listed(aids))


def _task(catalogue: Catalogue, phase: Phase) -> str:
    systems = listed(phase.systems, 12)
    if catalogue.design.texts == Corpus.Kind.EXPLANATIONS:
        return _("grade one reply at a time, beside its abstract")
    if phase.protocol == Protocol.LIKERT:
        if len(phase.systems) > 1:
            return _("rate one summary at a time, from {systems}").format(systems=systems)
        return _("rate one summary at a time")
    if phase.protocol == Protocol.PAIRWISE:
        task = _("compare pairs of summaries from {systems}").format(systems=systems)
        each = catalogue.study.definition["phases"][phase.place]["pairs_per_dialogue"]
        if 0 < each < math.comb(len(phase.systems), 2):
            task = ngettext(
                "{task} ({count} pair per dialogue, balanced over the study)",
                "{task} ({count} pairs per dialogue, balanced over the study)",
                each,
            ).format(task=task, count=numeral(each))
    elif phase.protocol == Protocol.RANKING:
        task = _("rank the summaries from {systems}").format(systems=systems)
    else:
        task = _("choose the best of the summaries from {systems}").format(systems=systems)
    if not catalogue.study.imported_from:
        task = _("{task}, shown in random positions").format(task=task)
    return (
        _("{task}, with ties allowed").format(task=task) if phase.tie else _("{task}, with no ties").format(task=task)
    )


def _questions(phase: Phase) -> str:
    """Each in its own words. Those that share a scale are listed together."""
    by_scale = defaultdict(list)
    for question in phase.questions:
        by_scale[_scale(question)].append(_glossed(wording.title(question), wording.prompt(question)))
    groups = _("; and ").join(", ".join(filter(None, [listed(names), scale])) for scale, names in by_scale.items())
    return ngettext("The criterion was {criteria}.", "The criteria were {criteria}.", len(phase.questions)).format(
        criteria=groups
    )


def _scale(question: Question) -> str:
    if question.kind == Kind.CATEGORY:
        return _("with the labels {labels}").format(labels=listed(question.values, 10))
    if question.kind != Kind.SCALE:
        return ""
    if not question.declared:
        return _("scored with numbers")
    points = wording.options(question)
    return _("on a scale of {count} points from {lowest} to {highest}").format(
        count=len(points), lowest=_glossed(*points[0]), highest=_glossed(*points[-1])
    )


def _glossed(term: str, gloss: str) -> str:
    return _("{term} (“{gloss}”)").format(term=term, gloss=gloss) if gloss else term


def _quality(report: Report) -> Iterator[str]:
    if (checks := report["checks"])["given"]:
        yield ngettext(
            "The raters who were kept failed {failed} of {count} attention check.",
            "The raters who were kept failed {failed} of {count} attention checks.",
            checks["given"],
        ).format(failed=numeral(checks["failed"]), count=numeral(checks["given"]))
    if excluded := report["exclusions"]:
        reasons = "; ".join(dict.fromkeys(each["reason"].rstrip(".") for each in excluded))
        items = counted_items(sum(each["items"] for each in excluded))
        yield ngettext(
            "We excluded {count} further person, who had rated {items} ({reasons}).",
            "We excluded {count} further people, who had rated {items} ({reasons}).",
            len(excluded),
        ).format(count=numeral(len(excluded)), items=items, reasons=reasons)
    if report["adjudicated"]:
        yield (
            _(
                "Disagreement on {items} was adjudicated with names hidden; all figures use the "
                "independent ratings unless they say otherwise."
            ).format(items=counted_items(report["adjudicated"]))
        )


def _judges(catalogue: Catalogue, report: Report) -> Iterator[str]:
    judges = [rater for rater in catalogue.raters.values() if rater.role == Rater.Role.MODEL and rater.rated]
    for judge in judges:
        yield _("The model judge {judge} rated {items}.").format(
            judge=judge.model or judge.name, items=counted_items(judge.rated)
        )
        if shortened := report.get("shortened", {}).get(judge.name):
            yield _(
                "For {items}, the dialogue was too long for it, and it read an extract chosen with the summaries in "
                "view."
            ).format(items=counted_items(shortened))
    if any(judge.model for judge in judges):
        kinds = {Kind(question.kind).compares for question in catalogue.design.questions}
        if False in kinds:
            yield _(
                "A judge’s score is its likeliest reply; correlations use the mean weighted by token probabilities."
            )
        if True in kinds:
            yield _("A judge saw each pair of summaries in both orders.")
    if judges:
        yield _("Judges count in none of the figures for people.")
