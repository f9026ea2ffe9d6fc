"""Creates, finds and closes studies."""

import random
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from apps.annotation import people, protocols
from apps.annotation.models import TIE, Item, Question, Rater, Slot, Study
from apps.core import sql
from apps.corpus import queries
from apps.corpus.models import Corpus, Summary, System, document_key
from secondread.errors import UserError
from secondread.text import clean, counted, without_reasoning

DEFAULT_RATERS_PER_ITEM = 3
MOST_RATERS_PER_ITEM = 1000


@transaction.atomic
def create_study(
    *,
    name: str,
    corpus: Corpus,
    protocol: str,
    systems: Sequence[str],
    raters_per_item: int = DEFAULT_RATERS_PER_ITEM,
    tie: bool = True,
    criteria: Sequence[str] = (),
    split: str = "",
    instructions: str = "",
    owner: User | None = None,
) -> Study:
    """Opens a study on the dialogues that have a summary from every one of the systems."""
    name = queries.checked_name(name, "study")
    chosen = queries.systems_named(corpus, systems)
    _check(name, protocol, chosen, raters_per_item)
    pairwise = protocol == Study.Protocol.PAIRWISE
    questions = protocols.pairwise_questions(tie=tie) if pairwise else protocols.likert_questions(criteria)
    plans = _plan_items(chosen, split, together=pairwise)
    if not plans:
        where = f'{corpus}, split "{split}",' if split else corpus
        raise UserError(f"No dialogue in {where} has a summary from {' and from '.join(map(str, chosen))}.")
    random.shuffle(plans)

    study = Study.objects.create(
        name=name,
        corpus=corpus,
        protocol=protocol,
        raters_per_item=raters_per_item,
        instructions=clean(instructions),
        item_count=len(plans),
    )
    study.systems.set(chosen)
    for question in questions:
        study.questions.add(question, bulk=False)
    items = [(study.id, document, key, raters_per_item) for document, key, _ in plans]
    sql.insert(Item, ("study_id", "document_id", "key", "free_seats"), items)
    ids = study.items.order_by("id").values_list("id", flat=True)
    slots = [(item, summary) for item, (_, _, summaries) in zip(ids, plans, strict=True) for summary in summaries]
    sql.insert(Slot, ("item_id", "summary_id"), slots)
    if owner:
        people.add_account(study, owner, role=Rater.Role.OWNER)
    return study


def set_closed(study: Study, closed: bool) -> None:
    study.closed_at = timezone.now() if closed else None
    study.save(update_fields=["closed_at"])


def study_named(name: str) -> Study:
    if study := Study.objects.filter(name=queries.checked_name(name, "study")).first():
        return study
    known = ", ".join(Study.objects.values_list("name", flat=True))
    raise UserError(f'There is no study "{name}". ' + (f"There are: {known}." if known else "Create one first."))


def studies_of(user: User) -> QuerySet[Study]:
    """Those that an account may see, each with its number of `rated` seats."""
    studies = Study.objects.all()
    if not user.is_superuser:
        studies = studies.filter(id__in=Rater.objects.filter(user=user, active=True).values("study"))
    return studies.select_related("corpus").annotate(rated=Coalesce(Sum("raters__rated"), 0)).order_by("-id")


def questions_of(study: Study) -> Sequence[Question]:
    return _questions(study.id, study.created_at)


@lru_cache(maxsize=256)
def _questions(study_id: int, created_at: datetime) -> Sequence[Question]:
    """They never change. The time is in the key because another database can reuse the id."""
    return tuple(Question.objects.filter(study_id=study_id))


def rated_seats(study: Study) -> int:
    return sql.column("SELECT SUM(rated) FROM annotation_rater WHERE study_id = %s", study.id)[0] or 0


def coverage(study: Study) -> str:
    """Says how much of its corpus a study holds."""
    counts = study.corpus.documents.aggregate(
        all=Count("id"), used=Count("id", filter=Q(id__in=study.items.values("document")))
    )
    if counts["used"] == counts["all"] > 1:
        return f"all {counts['all']:,} dialogues of {study.corpus}"
    return f"{counts['used']:,} of the {counted(counts['all'], 'dialogue')} of {study.corpus}"


def describe(study: Study) -> dict[str, object]:
    return {
        "id": study.id,
        "name": study.name,
        "corpus": study.corpus.name,
        "protocol": study.protocol,
        "systems": [system.name for system in study.systems.all()],
        "items": study.item_count,
        "raters_per_item": study.raters_per_item,
        "rated": rated_seats(study),
        "closed": study.closed_at is not None,
        "simulated": study.raters.filter(simulated=True).exists(),
    }


def _check(name: str, protocol: str, systems: list[System], raters_per_item: int) -> None:
    if Study.objects.filter(name=name).exists():
        raise UserError(f'There is already a study named "{name}".')
    if protocol not in Study.Protocol.values:
        raise UserError(f'"{protocol}" is not a protocol. Choose among {", ".join(Study.Protocol.values)}.')
    if not 1 <= raters_per_item <= MOST_RATERS_PER_ITEM:
        raise UserError(f"Raters per item must be from 1 to {MOST_RATERS_PER_ITEM}.")
    if not systems:
        raise UserError("Choose at least one system.")
    if protocol == Study.Protocol.PAIRWISE and len(systems) != 2:
        raise UserError(f"A pairwise study compares two different systems, not {len(systems)}.")
    if protocol == Study.Protocol.PAIRWISE and any(system.name.casefold() == TIE for system in systems):
        raise UserError(f'A system named "{TIE}" could not be told from a tie. Import it under another name.')


def _plan_items(systems: list[System], split: str, *, together: bool) -> list[tuple[int, str, list[int]]]:
    """Each item's document, key and summaries. One that is nothing but a reasoning block counts as missing."""
    summaries = Summary.objects.filter(system__in=systems)
    if split:
        summaries = summaries.filter(document__split=clean(split))
    found: dict[tuple[int, str], dict[int, int]] = defaultdict(dict)
    columns = ("document_id", "document__split", "document__external_id", "system_id", "id", "text")
    for document, its_split, external_id, system, summary, text in (
        summaries.order_by().values_list(*columns).iterator()
    ):
        if without_reasoning(text):
            found[document, document_key(its_split, external_id)][system] = summary
    complete = [(document, key, own) for (document, key), own in found.items() if len(own) == len(systems)]
    if together:
        return [(document, key, list(own.values())) for document, key, own in complete]
    return [(document, f"{key}:{s.name}", [own[s.id]]) for document, key, own in complete for s in systems]
