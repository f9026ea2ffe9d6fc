"""A study's methods paragraph, written from its settings and from what really happened."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from apps.annotation.design import Phase
from apps.annotation.models import Item, Protocol, Question, Rater
from apps.annotation.stored import Catalogue
from apps.core import sql
from secondread.agreement.ratings import Kind
from secondread.reporting.methods import statistical_methods
from secondread.text import counted, listed

Report = dict[str, Any]


def paragraph(catalogue: Catalogue, report: Report) -> str:
    design = catalogue.design
    said = [*_who_and_what(catalogue, report)]
    for phase in design.phases:
        said += _phase(catalogue, phase, report)
    return " ".join([*said, *_quality(report), *_judges(catalogue, report), statistical_methods(report["questions"])])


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
    dialogues = len({dialogue for _, dialogue, use in catalogue.items.values() if use == Item.Use.RATED})
    if report["study"]["simulated"]:
        yield "These ratings are simulated."
    if study.imported_from:
        grouped = f", which belong to {counted(dialogues, 'dialogue')}" * (dialogues < study.item_count)
        yield (
            f"Ratings by {counted(len(people), 'rater')} of {counted(study.item_count, 'item')}{grouped}, "
            f"were collected with another tool and imported from {study.imported_from}."
        ).replace("items, were", "items were")
        return
    source = f"the {definition['split']} split of " * bool(definition["split"]) + definition["corpus"]
    if dialogues < study.eligible:
        drawn = f"{dialogues:,} of {study.eligible:,} eligible dialogues"
        yield f"We drew {drawn} at random from {source} (seed {definition['seed']})."
    else:
        yield f"We used the {counted(dialogues, 'dialogue')} of {source} that had a summary from every system."
    if not people:
        return
    crowd, owners = (sum(map(test, people)) for test in (lambda r: bool(r.participant), lambda r: bool(r.user_id)))
    yield (
        f"{counted(len(people), 'person', 'people')} rated them"
        + f", {'all' if crowd == len(people) else crowd} recruited through an open link" * bool(crowd)
        + ", after giving consent" * bool(definition["consent"])
        + ", without being told which system wrote a summary, and each in their own random order."
    )
    if owners:
        yield f"{owners} of them ran the study, and so could have looked the systems up."
    if not study.closed_at:
        yield "The study was still open when this was written."


def _phase(catalogue: Catalogue, phase: Phase, report: Report) -> Iterator[str]:
    study, several = catalogue.study, len(catalogue.design.phases) > 1
    systems, names = listed(phase.systems, 12), listed([question.title for question in phase.questions])
    ties = ", with ties allowed" if phase.tie else ", with no ties"
    shuffled = ", shown in random positions" * (not study.imported_from)
    if phase.protocol == Protocol.LIKERT:
        scales = listed(list(dict.fromkeys(map(_scale, phase.questions))))
        task = f"rated one summary at a time{f', from {systems},' * any(phase.systems)} for {names}, on {scales}"
    elif phase.protocol == Protocol.PAIRWISE:
        each = study.definition["phases"][phase.place]["pairs_per_dialogue"]
        pairs = f" ({counted(each, 'pair')} per dialogue, balanced over the study)" * (
            0 < each < len(phase.systems) * (len(phase.systems) - 1) / 2
        )
        task = f"compared pairs of summaries from {systems}{pairs}{shuffled}, for {names}{ties}"
    else:
        verb = "ranked the" if phase.protocol == Protocol.RANKING else "chose the best of the"
        task = f"{verb} summaries from {systems}{shuffled}, for {names}{ties}"
    if not report["study"]["rated"]:
        yield (
            f"Model judges {task.replace(shuffled, '')}."
            if any(r.model for r in catalogue.raters.values())
            else "Nobody has rated them."
        )
        return
    yield f"In phase {phase.number}, raters {task}." if several and not study.imported_from else f"Raters {task}."
    sizes = ratings_per_item(catalogue, phase)
    total = sum(size * items for size, items in sizes.items())
    spread = f"{min(sizes)} to {max(sizes)} raters (mean {total / phase.items:.1f})"
    raters = spread if len(sizes) > 1 else counted(min(sizes), "rater")
    yield f"Each of the {counted(phase.items, 'item')} had {raters}."
    aids = [f"{counted(phase.practice, 'practice item')} with feedback"] * bool(phase.practice)
    if aids := aids + [counted(phase.checks, "attention check")] * bool(phase.checks):
        yield f"Each rater also had {listed(aids)}, which count in no statistic."


def _scale(question: Question) -> str:
    values = question.values
    if question.kind == Kind.CATEGORY:
        return f"the labels {listed(values, 10)}"
    if not question.declared:
        return f"a scale whose values ran from {values[0]} to {values[-1]}"
    return f"a {len(values)}-point scale from {values[0]} to {values[-1]}"


def _quality(report: Report) -> Iterator[str]:
    if (checks := report["checks"])["given"]:
        yield f"The raters who were kept failed {checks['failed']:,} of {counted(checks['given'], 'attention check')}."
    if excluded := report["exclusions"]:
        reasons = "; ".join(dict.fromkeys(each["reason"].rstrip(".") for each in excluded))
        items = counted(sum(each["items"] for each in excluded), "item")
        yield f"We excluded {counted(len(excluded), 'further rater')}, who had rated {items} ({reasons})."
    if report["adjudicated"]:
        yield (
            f"Disagreement on {counted(report['adjudicated'], 'item')} was adjudicated with raters’ names hidden; "
            "all figures use the independent ratings unless they say otherwise."
        )


def _judges(catalogue: Catalogue, report: Report) -> Iterator[str]:
    judges = [rater for rater in catalogue.raters.values() if rater.role == Rater.Role.MODEL and rater.rated]
    for judge in judges:
        yield f"The model judge {judge.model or judge.name} rated {counted(judge.rated, 'item')}."
    if any(judge.model for judge in judges):
        kinds = {Kind(question.kind).compares for question in catalogue.design.questions}
        if False in kinds:
            yield "A judge’s score is its likeliest reply; correlations use the mean weighted by token probabilities."
        if True in kinds:
            yield "A judge saw each pair of summaries in both orders."
    if judges:
        yield "Judges count in none of the figures for people."
