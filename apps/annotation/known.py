"""Makes a phase's practice items and attention checks."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.annotation import answers, wording
from apps.annotation.design import Known
from apps.annotation.models import Item, Protocol, Question, Slot, Study
from apps.annotation.protocols import SIDES
from apps.annotation.sampling import Planned
from apps.corpus.models import Document, Summary
from secondread.agreement.ratings import Kind
from secondread.errors import UserError
from secondread.formats.languages import detect
from secondread.formats.turns import parse_turns
from secondread.language import numeral
from secondread.records import spoken
from secondread.text import without_reasoning

_NOTICES = {
    "en": {
        Kind.SCALE: "This is an attention check: to show that you read it, answer {value} for {name}.",
        Kind.RANK: "This is an attention check: to show that you read it, put this summary alone first for {name}.",
        Kind.BEST: "This is an attention check: to show that you read it, choose this summary alone for {name}.",
        Kind.PREFERENCE: "This is an attention check: to show that you read it, choose this summary for {name}.",
    },
    "fr": {
        Kind.SCALE: "Ceci est un test d’attention : pour montrer que vous l’avez lu, répondez {value} pour {name}.",
        Kind.RANK: "Ceci est un test d’attention : classez ce résumé seul en premier pour {name}.",
        Kind.BEST: "Ceci est un test d’attention : choisissez ce seul résumé pour {name}.",
        Kind.PREFERENCE: "Ceci est un test d’attention : choisissez ce résumé pour {name}.",
    },
}


def shown_at_once(phase: Mapping[str, Any]) -> int:
    return {Protocol.LIKERT: 1, Protocol.REVIEW: 1, Protocol.PAIRWISE: 2}.get(phase["protocol"], len(phase["systems"]))


def store_known(study: Study, place: int, questions: Sequence[Question], plans: Sequence[Planned]) -> None:
    """Instructed checks are built on the last of `plans`, which a rater meets long after the check, if ever."""
    phase = study.definition["phases"][place]
    chance = random.Random(study.definition["seed"])
    practice, checks = (
        [
            _written(each, phase, questions, title.format(number=n, phase=place + 1))
            for n, each in enumerate(phase[key], 1)
        ]
        for key, title in (
            ("practice", _("Practice item {number} of phase {phase}")),
            ("checks", _("Check {number} of phase {phase}")),
        )
    )
    if checks:  # Were a check the only item with no note section, raters could tell.
        labels = Document.objects.filter(id__in=[plan.document or 0 for plan in plans[:500]]).values_list(
            "label", flat=True
        )
        usual = Counter(labels).most_common(1)[0][0]
        checks = [check | {"label": check["label"] or usual} for check in checks]
    checks += [_instructed(plans[-1 - n % len(plans)], questions, chance) for n in range(phase["instructed_checks"])]
    for use, contents in ((Item.Use.PRACTICE, practice), (Item.Use.CHECK, checks)):
        for number, known in enumerate(contents, 1):
            item = study.items.create(phase=place, use=use, key=f"{use}-{number}", known=known, free_seats=0)
            Slot.objects.bulk_create(Slot(item=item, system=f"summary {n + 1}") for n in range(len(known["summaries"])))


def summaries_as_shown(known: Known, questions: Sequence[Question]) -> list[str]:
    """An instructed check ends on its question's name, which must be the one that the rater sees on the screen."""
    first, *rest = known.summaries
    if any(notices[Kind.SCALE].partition(":")[0] in first for notices in _NOTICES.values()):
        for question in questions:
            if question.name in known.answers and first.endswith(ending := f" {question.title}."):
                first = f"{first.removesuffix(ending)} {wording.title(question)}."
    return [first, *rest]


def _written(given: Mapping[str, Any], phase: Mapping[str, Any], questions: Sequence[Question], title: str) -> dict:
    size, by_name = shown_at_once(phase), {question.name: question for question in questions}
    if len(given["summaries"]) != size or not all(given["summaries"]):
        raise UserError(
            ngettext(
                "{item} needs {count} summary, as the rest of its phase has.",
                "{item} needs {count} summaries, as the rest of its phase has.",
                size,
            ).format(item=title, count=numeral(size))
        )
    for name, right in given["answers"].items():
        if name not in by_name or not right:
            raise UserError(
                _('{item} needs answers to some of {questions}, and "{name}" gives none.').format(
                    item=title, questions=", ".join(by_name), name=name
                )
            )
        try:
            for answer in right:
                answers.judgment(by_name[name], answer, range(1, size + 1), tie=phase["tie"])
        except answers.Invalid as error:
            raise UserError(
                _("{item} has a right answer that nobody could give. {cause}").format(item=title, cause=error)
            ) from error
    texts = {key: given[key] for key in ("summaries", "answers", "label", "feedback")}
    [language] = detect([given["dialogue"]])
    return texts | {"turns": spoken(parse_turns(given["dialogue"])), "language": language}


def _instructed(plan: Planned, questions: Sequence[Question], chance: random.Random) -> dict:
    """A real item, with a sentence added to one summary. Its right answer is about one question, and is no opinion."""
    stored = Summary.objects.select_related("document").in_bulk([summary for _, summary in plan.slots])
    summaries = [without_reasoning(summary.text) for summary in stored.values()]
    chance.shuffle(summaries)
    document, question = next(iter(stored.values())).document, chance.choice(questions)
    value = chance.choice(question.values[: max(1, len(question.values) // 2)])
    notice = _NOTICES.get(document.language, _NOTICES["en"])[Kind(question.kind)]
    summaries[0] += " " + notice.format(value=value, name=question.title)
    right = {Kind.SCALE: value, Kind.RANK: "1" + " ?" * (len(summaries) - 1)}.get(Kind(question.kind), SIDES[0])
    context = {"turns": spoken(document.turns), "language": document.language, "label": document.label}
    return context | {"summaries": summaries, "answers": {question.name: [right]}, "feedback": ""}
