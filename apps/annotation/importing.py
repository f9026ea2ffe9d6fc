"""Makes a closed study of ratings that were given elsewhere."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.annotation import people, protocols, recording, sampling, studies
from apps.annotation.files import described
from apps.annotation.imported_items import Column, Items, Rated, Texts
from apps.annotation.models import Protocol, Question, Rater, Slot, Study
from apps.annotation.sampling import Planned
from apps.corpus import queries
from apps.corpus.models import Corpus, Summary
from secondread.agreement.coded import Coded
from secondread.agreement.ratings import TIE, Kind, Rating, Scale
from secondread.agreement.report import MOST_SYSTEMS, Asked
from secondread.errors import UserError
from secondread.formats.dialogues import NAME_LENGTH
from secondread.formats.ratings import RatingsFile, read_ratings
from secondread.formats.source import Source
from secondread.language import numeral
from secondread.text import listed

_PROTOCOLS = {kind: protocol for protocol, kind in protocols.KINDS.items()} | {Kind.CATEGORY: Protocol.LIKERT}


@dataclass(frozen=True)
class Imported:
    study: Study
    notes: list[str]


def import_ratings(
    sources: Sequence[Source],
    *,
    name: str,
    corpus: str = "",
    protocol: str = "",
    level: str | None = None,
    scale: Sequence[str] = (),
    systems: Sequence[str] = (),
    random_sample: bool = False,
    owner: User | None = None,
) -> Imported:
    """With a corpus, items are tied to its dialogues by id, so that judges and adjudicators can read them."""
    if protocol not in ("", *Protocol.values):
        raise UserError(
            _('"{name}" is not a protocol. Choose among {protocols}.').format(
                name=protocol, protocols=", ".join(Protocol.values)
            )
        )
    texts = queries.corpus_named(corpus) if corpus else None
    if texts:
        queries.require(texts)
    level = level or ("ordinal" if protocol == Protocol.LIKERT else None)
    # One name is that of the summaries in the corpus, and two are those of a pair.
    pair = () if texts and len(systems) == 1 else systems
    found = read_ratings(sources, level=level or "nominal", scale=scale, systems=pair, compact=True)
    asked = described(found, level=level, scale=scale, protocol=protocol)
    scales = {key: _checked_scale(key, asked[key], found[key]) for key in found}
    used = list(dict.fromkeys(_PROTOCOLS[own.kind or Kind.SCALE] for own in asked.values()))
    phases = {key: used.index(_PROTOCOLS[own.kind or Kind.SCALE]) for key, own in asked.items()}
    items = Items([Column(key, phases[key], asked[key].kind, found[key]) for key in found])
    survey = _Survey(items, texts, systems)
    notes = list(found.notes)
    if guessed := [scales[key] for key, own in asked.items() if own.kind == Kind.SCALE and not own.scale]:
        notes.append(
            _(
                "No scale was given, so it is the values that occur, such as {values}. If raters had others, "
                "import again with the scale: AC1 and AC2 depend on it."
            ).format(values=listed(guessed[0], 12))
        )
    if missing := survey.missing:
        notes.append(
            ngettext(
                "{count} item had no text in {corpus}: {items}.",
                "{count} items had no text in {corpus}: {items}.",
                len(missing),
            ).format(count=numeral(len(missing)), corpus=texts, items=listed(missing, 5))
        )

    with studies.new_study(
        name,
        corpus=texts,
        imported_from=listed(list(dict.fromkeys(PurePath(source.name).name for source in sources)), 3),
        random_sample=random_sample,
        last_summary=Summary.objects.aggregate(last=Max("id"))["last"] or 0,
        item_count=items.count,
        closed_at=timezone.now(),
    ) as (study, writer):
        questions = {key: _question(study, key, phases[key], asked[key], scales[key]) for key in found}
        raters = _raters(study, found)
        shown: dict[int, set[str]] = defaultdict(set)
        for part in items:
            plans = survey.plans(part)
            for plan in plans:
                shown[plan.phase].update(system for system, _summary in plan.slots)
            with writer.step():
                stored = dict(zip(sampling.store_items(study, plans), part, strict=True))
                recording.record(study, _sittings(stored, questions, raters, shuffled=survey.shuffled))
        settings = [_phase(place, each, shown[place], questions) for place, each in enumerate(used)]
        study.definition = {"split": "", "seed": 0, "instructions": "", "consent": "", "phases": settings}
        with writer.last_step():
            if owner:
                people.add_account(study, owner, role=Rater.Role.OWNER)
            study.seats = studies.rated_seats(study)
            study.save()
    return Imported(study, notes)


class _Survey:
    """What takes a look at every item to tell. It refuses a file before anything is written."""

    def __init__(self, items: Items, corpus: Corpus | None, systems: Sequence[str]) -> None:
        self._texts = Texts(corpus, systems) if corpus else None
        self._stand_ins: set[str] = set()
        """The systems that were found for ratings that name none."""
        self.missing: list[str] = []
        self.shuffled = False
        """Where each item has one order throughout, the file listed its systems, and not what raters saw."""
        for part in items:
            self.shuffled = self.shuffled or any(
                len({rating.pair for _column, rating in each.given if rating.pair and not rating.model}) > 1
                for each in part
            )
            for each, plan in zip(part, self._texts.tied(part), strict=True) if self._texts else ():
                if not plan.document:
                    self.missing.append(plan.key)
                elif not each.plan.slots[0][0]:
                    self._stand_ins.update(system for system, _summary in plan.slots)
        if len(self.missing) == items.count:
            raise UserError(
                _(
                    "No item matches {corpus}. An item such as {item} must be a dialogue's id there, and its "
                    "systems must have summaries of it. Where the file names no system, name it with --systems."
                ).format(corpus=corpus, item=self.missing[0])
            )

    def plans(self, part: Sequence[Rated]) -> list[Planned]:
        plans = self._texts.tied(part) if self._texts else [each.plan for each in part]
        if len(self._stand_ins) != 1:
            return plans
        # Ratings that named no system stay together, whether or not their text was found.
        return [plan if plan.slots[0][0] else plan._replace(slots=[(min(self._stand_ins), None)]) for plan in plans]


def _checked_scale(question: str, asked: Asked, ratings: Sequence[Rating]) -> Scale:
    coded = Coded.of(ratings, asked.scale)
    if too_long := [
        text for text in (question, *coded.raters, *coded.systems, *coded.scale) if len(text) > NAME_LENGTH
    ]:
        raise UserError(
            _('"{start}…" is too long for a name or a value, which have up to {most} characters.').format(
                start=too_long[0][:40], most=NAME_LENGTH
            )
        )
    if len(coded.systems) > MOST_SYSTEMS:
        raise UserError(
            _("The ratings name {count} systems, and {most} is the most.").format(
                count=numeral(len(coded.systems)), most=MOST_SYSTEMS
            )
        )
    if asked.kind in (Kind.RANK, Kind.BEST) and (not all(coded.systems) or coded.numbers is None):
        raise UserError(
            _("A ranking needs a system column, and each system's place as the value. {question} has not.").format(
                question=question
            )
        )
    return coded.scale


def _question(study: Study, name: str, phase: int, asked: Asked, scale: Scale) -> Question:
    options = [(value, "") for value in scale]
    if asked.kind == Kind.PREFERENCE:
        options = protocols.options_of(Kind.PREFERENCE, scale=(), systems=2, tie=TIE in scale)
    settings = {"kind": str(asked.kind), "options": options, "declared": bool(asked.scale), "level": asked.level}
    return study.questions.create(phase=phase, name=name, **settings)


def _phase(place: int, protocol: str, systems: set[str], questions: Mapping[str, Question]) -> dict[str, Any]:
    ties = any(TIE in question.values for question in questions.values() if question.phase == place)
    return {
        "protocol": protocol,
        "systems": sorted(systems),
        "tie": ties or protocol != Protocol.PAIRWISE,
        "instructions": "",
    } | dict.fromkeys(("raters_per_item", "pairs_per_dialogue", "items_per_rater"), 0)


def _raters(study: Study, found: RatingsFile) -> dict[str, int]:
    who = {rating.rater: rating.model for ratings in found.values() for rating in ratings}
    roles = {False: Rater.Role.ANNOTATOR, True: Rater.Role.MODEL}
    made = Rater.objects.bulk_create(Rater(study=study, name=n, role=roles[m], active=False) for n, m in who.items())
    return {rater.name: rater.id for rater in made}


def _sittings(
    items: Mapping[int, Rated], questions: Mapping[str, Question], raters: Mapping[str, int], *, shuffled: bool
) -> dict[recording.Sitting, list[recording.Row]]:
    found = Slot.objects.filter(item__gte=min(items), item__lte=max(items)).values_list("item", "system", "id")
    slots = {(item, system): slot for item, system, slot in found}
    orders: dict[tuple[int, int, int], tuple[int, ...]] = {}
    rows: dict[tuple[int, int, int], list[recording.Row]] = defaultdict(list)
    for item, rated in items.items():
        for column, rating in rated.given:
            sitting, slot = (raters[rating.rater], item, column.phase), None
            value, weighted = rating.value, rating.weighted
            if rating.pair:
                slot, value = slots.get((item, value)), value * (value == TIE)
                if weighted is not None and rating.pair[0] > rating.pair[1]:
                    weighted = 1 - weighted
                if shuffled and not rating.model:
                    orders[sitting] = tuple(slots[item, system] for system in rating.pair)
            elif column.ranks:
                slot = slots[item, rating.system]
            rows[sitting].append((questions[column.name].id, slot, value, weighted, rating.flipped))
    return {recording.Sitting(*key, orders.get(key, ())): own for key, own in rows.items()}
