"""A study's methods paragraph, written from its settings and from what really happened."""

import math
from collections import Counter, defaultdict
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
    if report["study"]["simulated"]:
        yield "These ratings are simulated."
    if study.imported_from:  # Not the files' names, which are often the raters'.
        dialogues = len({dialogue for _, dialogue, use in catalogue.items.values() if use == Item.Use.RATED})
        grouped = f", from {counted(dialogues, 'dialogue')}" * (dialogues < study.item_count)
        yield f"The ratings were collected with another tool. They cover {counted(study.item_count, 'item')}{grouped}."
        return
    source = f"the {definition['split']} split of " * bool(definition["split"]) + definition["corpus"]
    if (dialogues := definition["sample"] or study.eligible) < study.eligible:
        drawn = f"{dialogues:,} of {study.eligible:,} eligible dialogues"
        yield f"We drew {drawn} at random from {source} (seed {definition['seed']})."
    else:
        yield f"We used the {counted(dialogues, 'dialogue')} of {source} that had a summary from every system."
    if not people:
        yield "No person has rated them."
        return
    crowd, owners = (sum(map(test, people)) for test in (lambda r: bool(r.participant), lambda r: bool(r.user_id)))
    yield (
        f"They were rated by {counted(len(people), 'person', 'people')}"
        + f", {'all' if crowd == len(people) else crowd} recruited through an open link" * bool(crowd)
        + ", after giving consent" * bool(definition["consent"])
        + ", without being told which system wrote a summary, and each in their own random order."
    )
    if owners:
        yield f"Of these, {owners} ran the study, and so could have looked the systems up."
    if not study.closed_at:
        yield "The study was still open when this was written."


def _phase(catalogue: Catalogue, phase: Phase, report: Report) -> Iterator[str]:
    numbered = len(catalogue.design.phases) > 1 and not catalogue.study.imported_from
    yield f"{f'In phase {phase.number}, the' if numbered else 'The'} task was to {_task(catalogue, phase)}."
    yield _questions(phase)
    sizes = ratings_per_item(catalogue, phase)
    if not (total := sum(size * items for size, items in sizes.items())):
        yield from ["No person reached this phase."] * bool(report["study"]["rated"])
        return
    figures = [report["questions"][question.name] for question in phase.questions]
    spread = f"{min(sizes)} to {max(sizes)} (mean {total / phase.items:.1f})" if len(sizes) > 1 else min(sizes)
    raters = counted(max(own["raters"] for own in figures), "rater")
    yield f"It had {raters} and {counted(phase.items, 'item')}, each rated by {spread}."
    asked = total * len(figures)
    if phase.protocol in (Protocol.LIKERT, Protocol.PAIRWISE) and (gaps := asked - sum(f["ratings"] for f in figures)):
        yield f"Of the {asked:,} answers that this makes, {gaps:,} were missing or “cannot judge”."
    aids = [f"began with {counted(phase.practice, 'practice item')} with feedback"] * bool(phase.practice)
    if aids := aids + [f"met up to {counted(phase.checks, 'attention check')}"] * bool(phase.checks):
        yield f"Raters {listed(aids)}; these count in no statistic."


def _task(catalogue: Catalogue, phase: Phase) -> str:
    systems = listed(phase.systems, 12)
    if phase.protocol == Protocol.LIKERT:
        return "rate one summary at a time" + f", from {systems}" * (len(phase.systems) > 1)
    how = ", shown in random positions" * (not catalogue.study.imported_from)
    how += ", with ties allowed" if phase.tie else ", with no ties"
    if phase.protocol == Protocol.PAIRWISE:
        each = catalogue.study.definition["phases"][phase.place]["pairs_per_dialogue"]
        some = 0 < each < math.comb(len(phase.systems), 2)
        pairs = f" ({counted(each, 'pair')} per dialogue, balanced over the study)" * some
        return f"compare pairs of summaries from {systems}{pairs}{how}"
    return f"{'rank' if phase.protocol == Protocol.RANKING else 'choose the best of'} the summaries from {systems}{how}"


def _questions(phase: Phase) -> str:
    """Each in its own words. Those that share a scale are listed together."""
    by_scale = defaultdict(list)
    for question in phase.questions:
        by_scale[_scale(question)].append(question.title + f" (“{question.prompt}”)" * bool(question.prompt))
    groups = "; and ".join(f"{listed(names)}{scale}" for scale, names in by_scale.items())
    return f"The {'criterion was' if len(phase.questions) == 1 else 'criteria were'} {groups}."


def _scale(question: Question) -> str:
    values = question.values
    if question.kind != Kind.SCALE:
        return f", with the labels {listed(values, 10)}" * (question.kind == Kind.CATEGORY)
    if not question.declared:
        return ", scored with numbers"
    ends = [value + f" (“{label}”)" * bool(label) for value, label in (question.options[0], question.options[-1])]
    return f", on a scale of {len(values)} points from {ends[0]} to {ends[1]}"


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
