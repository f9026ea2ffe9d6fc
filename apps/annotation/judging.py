"""Model judges as raters of a study: what they are shown, and how their verdicts are stored."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import count

from django.db import transaction
from django.db.models import Prefetch

from apps.annotation import recording, sampling
from apps.annotation.design import Phase, design_of
from apps.annotation.models import Answer, Item, Question, Rater, Slot, Study
from apps.corpus import arrivals
from secondread.agreement.ratings import TIE, Kind
from secondread.engines.hub import short_name
from secondread.judge import PROMPT_VERSION, Case, Criterion, Verdict
from secondread.records import transcript
from secondread.text import without_reasoning

_JUDGED = (Item.Use.RATED, Item.Use.UNSAMPLED)
_LEFT_OUT = "left_out"


def documents_to_judge(study: Study, *, beyond_sample: bool, limit: int | None) -> list[int]:
    """The study's dialogues in drawing order, so that the first `limit` are a random sample. Then those outside it.

    The ones outside get items, which have no seats.
    """
    dialogues = defaultdict(list)
    own = study.items.filter(use=Item.Use.RATED, document__isnull=False).order_by("document")
    for dialogue, document in own.values_list("dialogue", "document").distinct():
        dialogues[dialogue].append(document)
    chosen = [dialogues[key] for key in sorted(dialogues, key=lambda key: sampling.drawing_order(study, key))][:limit]
    documents = [document for group in chosen for document in group]
    if beyond_sample and study.random_sample and len(chosen) != limit:
        rest = [group for group in sampling.draw(study) if group[0].dialogue not in dialogues]
        drawn = [each for group in rest[: limit and limit - len(chosen)] for each in group]
        for place, phase in enumerate(study.definition["phases"]):
            _add_unsampled(study, list(sampling.plan_items(place, phase, drawn)))
        documents += [each.document for each in drawn]
    return list(dict.fromkeys(documents))


def _add_unsampled(study: Study, plans: Sequence[sampling.Planned]) -> None:
    """Those that it lacks, so that a second try finishes one that was cut short."""
    pace = arrivals.Pace()
    for part in sampling.in_steps(plans):
        with pace.step():
            if not Study.objects.select_for_update().filter(id=study.id, revision=study.revision).exists():
                raise arrivals.overtaken()
            # By document alone, as SQLite would otherwise read all of the study's items at each step.
            near = Item.objects.filter(document__in={plan.document for plan in part})
            there = set(near.values_list("study", "use", "phase", "key"))
            new = [plan for plan in part if (study.id, Item.Use.UNSAMPLED, plan.phase, plan.key) not in there]
            sampling.store_items(study, new, use=Item.Use.UNSAMPLED)


def judge_for(study: Study, model: str, revision: str, extractor: str = "") -> Rater:
    """The same model and prompts are the same rater, unless it has an `extractor` other than the default."""
    # A folder's path is this machine's business, and the report prints this.
    name = short_name(model) if model.startswith("/") else model
    more = f", extractor {extractor}" if extractor else ""
    identity = f"{name} (revision {revision[:12]}, prompts v{PROMPT_VERSION}{more})"
    return model_rater(study, short_name(model), identity)


@transaction.atomic
def model_rater(study: Study, name: str, identity: str) -> Rater:
    """One for each identity. A new one whose name is taken becomes NAME-2."""
    Study.objects.select_for_update().get(id=study.id)
    if known := study.raters.filter(model=identity).first():
        return known
    name, taken = name[:190], set(study.raters.values_list("name", flat=True))
    free = next(option for n in count(1) if (option := name if n == 1 else f"{name}-{n}") not in taken)
    return study.raters.create(name=free, role=Rater.Role.MODEL, model=identity, active=False)


def unjudged(judge: Rater, phase: Phase, documents: Collection[int]) -> list[Item]:
    items = judge.study.items.filter(phase=phase.place, use__in=_JUDGED, document__in=documents)
    slots = Prefetch("slots", Slot.objects.select_related("summary").order_by("id"))
    return list(items.exclude(assignments__rater=judge).select_related("document").prefetch_related(slots))


def case(item: Item) -> Case:
    summaries = [without_reasoning(slot.summary.text) for slot in item.slots.all() if slot.summary]
    dialogue = item.document.record({}) if item.document else None
    return Case(transcript(dialogue.turns if dialogue else ()), summaries, dialogue)


def criteria(phase: Phase) -> list[Criterion]:
    return [Criterion(q.title, q.prompt, Kind(q.kind), q.options, _allows_tie(phase, q)) for q in phase.questions]


def store(judge: Rater, verdicts: Sequence[tuple[Item, Sequence[Verdict]]]) -> None:
    """An item with no verdict at all stays unjudged. Call it in a transaction."""
    phases, sittings = design_of(judge.study).phases, {}
    # Another run of the same judge may have got there first.
    done = set(judge.assignments.filter(item__in=[item.id for item, _ in verdicts]).values_list("item", flat=True))
    for item, own in verdicts:
        slots = tuple(slot.id for slot in item.slots.all())
        asked = zip(phases[item.phase].questions, own, strict=True)
        if item.id not in done and (rows := [r for q, v in asked if not v.unscored for r in _rows(q, v, slots)]):
            grounds = own[0].extract and json.dumps({_LEFT_OUT: round(own[0].extract.left_out, 4)})
            sittings[recording.Sitting(judge.id, item.id, item.phase, ())] = [(*row, grounds) for row in rows]
    recording.record(judge.study, sittings, more=("grounds",))


def left_out(study: Study) -> dict[int, dict[int, float]]:
    """By judge and then item, where it read only an extract: the share of the dialogue that it did not read."""
    found: dict[int, dict[int, float]] = defaultdict(dict)
    if not study.is_audit:  # A checker's grounds are its evidence.
        answers = Answer.objects.filter(assignment__rater__in=study.raters.filter(role=Rater.Role.MODEL))
        columns = "assignment__rater", "assignment__item", f"grounds__{_LEFT_OUT}"
        for judge, item, share in answers.filter(grounds__isnull=False).values_list(*columns):
            found[judge][item] = share
    return dict(found)


def _allows_tie(phase: Phase, question: Question) -> bool:
    return TIE in question.values if question.kind == Kind.PREFERENCE else phase.tie


def _rows(question: Question, verdict: Verdict, slots: Sequence[int]) -> list[recording.Row]:
    if not verdict.places:
        return [(question.id, None, verdict.value, next(iter(verdict.weighted), None), None)]
    if question.kind == Kind.PREFERENCE:
        winner = slots[verdict.places.index(1)] if 2 in verdict.places else None
        return [(question.id, winner, "" if winner else TIE, verdict.weighted[0], verdict.flipped)]
    rows: list[recording.Row] = []
    for slot, place, chance in zip(slots, verdict.places, verdict.weighted, strict=True):
        expected_place = len(slots) - (len(slots) - 1) * chance
        value, weighted = (place, expected_place) if question.kind == Kind.RANK else (int(place == 1), chance)
        rows.append((question.id, slot, str(value), weighted, verdict.flipped))
    return rows
