"""The reports that experts approved, as a training set."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import transaction
from django.utils.translation import gettext as _

from apps.annotation.models import Study
from apps.annotation.review import signed
from apps.corpus import queries
from apps.corpus.models import Document, Summary, System
from secondread.errors import UserError
from secondread.formats.dialogues import dialogue_line
from secondread.records import is_test_split
from secondread.review.terms import Decision
from secondread.text import digest

SYSTEM = "reviewed"
_OF_ITEM = ("item", "item__document", "item__document__split", "item__slots__summary")
_CHUNK = 500


class Example(NamedTuple):
    review: int
    decision: str
    text: str
    item: int
    document: int
    split: str
    draft: int


@dataclass(frozen=True)
class TrainingSet:
    examples: list[Example]
    held_out: int
    """Dialogues left out because they are in a test split."""

    def as_json(self) -> dict[str, int]:
        sizes = Counter(example.decision for example in self.examples)
        kinds = {decision.value: sizes[decision] for decision in (Decision.APPROVED, Decision.CORRECTED)}
        return {"examples": len(self.examples), **kinds, "held_out": self.held_out}


def training_set(study: Study) -> TrainingSet:
    """One report for each dialogue: the last one signed.

    Of one draft, a correction outranks an approval, as its expert saw something that the other missed. A draft that
    any expert rejected counts only as another corrected it.
    """
    by_item = defaultdict(list)
    for row in signed.counting(study).values_list("id", "decision", "text", *(f"assignment__{c}" for c in _OF_ITEM)):
        example = Example(*row)
        by_item[example.item].append(example)
    usable = []
    for own in by_item.values():
        corrections = [each for each in own if each.decision == Decision.CORRECTED]
        usable += corrections or own * all(each.decision == Decision.APPROVED for each in own)
    chosen = sorted({each.document: each for each in sorted(usable)}.values(), key=lambda each: each.document)
    examples = [each for each in chosen if not is_test_split(each.split)]
    return TrainingSet(examples, len(chosen) - len(examples))


def lines(found: TrainingSet) -> Iterator[dict[str, Any]]:
    """As dialogue lines, each with one summary."""
    for start in range(0, len(found.examples), _CHUNK):
        chunk = found.examples[start : start + _CHUNK]
        documents = Document.objects.in_bulk([each.document for each in chunk])
        for each in chunk:
            yield dialogue_line(documents[each.document].record({SYSTEM: each.text})) | {"decision": each.decision}


@transaction.atomic
def store(study: Study) -> System:
    """As a system of the corpus, whose summaries are children of the drafts. Later reviews make another system."""
    examples = training_set(study).examples
    if not examples or study.corpus is None:
        raise UserError(_("No report outside a test split has been approved yet, so there is nothing to train on."))
    fingerprint = digest(SYSTEM, [each.review for each in examples])
    system = queries.system_for(study.corpus, name=SYSTEM, kind=System.Kind.REVIEWED, fingerprint=fingerprint)
    if not system.summaries.exists():
        Summary.objects.bulk_create(
            Summary(document_id=each.document, system=system, parent_id=each.draft, text=each.text) for each in examples
        )
    return system
