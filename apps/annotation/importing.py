"""Makes a closed study of ratings that were given elsewhere."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import PurePath
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.annotation import people, protocols, recording, sampling, studies
from apps.annotation.files import described
from apps.annotation.models import Protocol, Question, Rater, Study
from apps.annotation.sampling import Planned
from apps.annotation.stored import SLOTS
from apps.core import sql
from apps.corpus import arrivals, queries
from apps.corpus.models import Corpus, Summary
from secondread.agreement.coded import Coded
from secondread.agreement.ratings import TIE, Kind, Rating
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
    found = read_ratings(sources, level=level or "nominal", scale=scale, systems=pair)
    asked = described(found, level=level, scale=scale, protocol=protocol)
    coded = {key: Coded.of(found[key], asked[key].scale) for key in found}
    for key in found:
        _check(key, asked[key], coded[key])
    used = list(dict.fromkeys(_PROTOCOLS[own.kind or Kind.SCALE] for own in asked.values()))
    phases = {key: used.index(_PROTOCOLS[own.kind or Kind.SCALE]) for key, own in asked.items()}
    plans = _plans(found, asked, phases)
    notes = list(found.notes)
    if guessed := [coded[key].scale for key, own in asked.items() if own.kind == Kind.SCALE and not own.scale]:
        notes.append(
            _(
                "No scale was given, so it is the values that occur, such as {values}. If raters had others, "
                "import again with the scale: AC1 and AC2 depend on it."
            ).format(values=listed(guessed[0], 12))
        )
    if texts:
        plans, missing = _with_texts(plans, texts, systems)
        if missing:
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
        item_count=len(plans),
        closed_at=timezone.now(),
    ) as (study, writer):
        questions = {key: _question(study, key, phases[key], asked[key], coded[key]) for key in found}
        settings = [_phase(place, each, list(plans.values()), questions) for place, each in enumerate(used)]
        study.definition = {"split": "", "seed": 0, "instructions": "", "consent": "", "phases": settings}
        study.save()
        items = dict(zip(plans, sampling.store_in_steps(writer, study, list(plans.values())), strict=True))
        _store(writer, study, found, questions, items)
        with writer.last_step():
            if owner:
                people.add_account(study, owner, role=Rater.Role.OWNER)
            study.seats = studies.rated_seats(study)
            study.save()
    return Imported(study, notes)


def _check(question: str, asked: Asked, coded: Coded) -> None:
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


def _item_key(rating: Rating, kind: Kind | None) -> str:
    """A ranking is one item, though each of its systems has a rating."""
    if kind not in (Kind.RANK, Kind.BEST):
        return rating.item
    key = rating.item.removesuffix(f":{rating.system}")
    return key if key != rating.item else rating.dialogue or key


def _plans(found: RatingsFile, asked: Mapping[str, Asked], phases: Mapping[str, int]) -> dict[tuple[int, str], Planned]:
    systems: dict[tuple[int, str], set[str]] = defaultdict(set)
    dialogues = {}
    for question, ratings in found.items():
        for rating in {rating.item: rating for rating in ratings}.values():
            key = phases[question], _item_key(rating, asked[question].kind)
            systems[key].update(rating.pair or [rating.system])
            dialogues[key] = rating.dialogue or key[1]
            if asked[question].kind not in (Kind.RANK, Kind.BEST) and len(systems[key]) > max(1, len(rating.pair)):
                raise UserError(
                    _("The item {item} has other systems for {question} than for an earlier question.").format(
                        item=key[1], question=question
                    )
                )
    return {
        key: Planned(key[0], None, key[1], dialogues[key], [(s, None) for s in sorted(systems[key])]) for key in systems
    }


def _with_texts(
    plans: dict[tuple[int, str], Planned], corpus: Corpus, systems: Sequence[str]
) -> tuple[dict[tuple[int, str], Planned], list[str]]:
    """Also returns the items for which no dialogue, or not every summary, was found."""
    keys = sampling.dialogue_keys(corpus.documents.all())
    by_id = defaultdict(list)
    for document, name in corpus.documents.values_list("id", "external_id"):
        by_id[name].append(document)
    documents = {name: own[0] for name, own in by_id.items() if len(own) == 1} | {k: d for d, (k, _) in keys.items()}
    summaries: dict[int, dict[str, tuple[str, int]]] = defaultdict(dict)
    for document, system, summary in Summary.objects.filter(system__corpus=corpus).values_list(
        "document", "system__name", "id"
    ):
        summaries[document][system.casefold()] = system, summary

    tied, missing = {}, []
    for key, plan in plans.items():
        names = (plan.key, plan.key.rpartition(":")[0], plan.dialogue)
        found = next((documents[name] for name in names if name in documents), None)
        own = summaries[found] if found else {}
        # Ratings that name no system are of the one that the user names, or of the dialogue's only summary.
        unnamed = systems[0].casefold() if len(systems) == 1 else next(iter(own)) if len(own) == 1 else ""
        slots = [own.get(system.casefold() or unnamed) for system, _ in plan.slots]
        if found and all(slots):
            named = [(given or slot[0], slot[1]) for (given, _), slot in zip(plan.slots, slots, strict=True) if slot]
            dialogue = keys[found][1] if plan.dialogue in documents or plan.dialogue == plan.key else plan.dialogue
            tied[key] = plan._replace(document=found, dialogue=dialogue, slots=named)
        else:
            missing.append(plan.key)
    if not tied:
        raise UserError(
            _(
                "No item matches {corpus}. An item such as {item} must be a dialogue's id there, and its "
                "systems must have summaries of it. Where the file names no system, name it with --systems."
            ).format(corpus=corpus, item=missing[0])
        )
    # Ratings that named no system stay together, whether or not their text was found.
    only = {system for key, plan in tied.items() if not plans[key].slots[0][0] for system, _ in plan.slots}
    rest = {k: p._replace(slots=[(min(only), None)]) for k, p in plans.items() if len(only) == 1 and not p.slots[0][0]}
    return plans | rest | tied, missing


def _question(study: Study, name: str, phase: int, asked: Asked, coded: Coded) -> Question:
    options = [(value, "") for value in coded.scale]
    if asked.kind == Kind.PREFERENCE:
        options = protocols.options_of(Kind.PREFERENCE, scale=(), systems=2, tie=TIE in coded.scale)
    settings = {"kind": str(asked.kind), "options": options, "declared": bool(asked.scale), "level": asked.level}
    return study.questions.create(phase=phase, name=name, **settings)


def _phase(place: int, protocol: str, plans: Sequence[Planned], questions: Mapping[str, Question]) -> dict[str, Any]:
    ties = any(TIE in question.values for question in questions.values() if question.phase == place)
    return {
        "protocol": protocol,
        "systems": sorted({system for plan in plans if plan.phase == place for system, _ in plan.slots}),
        "tie": ties or protocol != Protocol.PAIRWISE,
        "instructions": "",
    } | dict.fromkeys(("raters_per_item", "pairs_per_dialogue", "items_per_rater"), 0)


def _store(
    writer: arrivals.Writer,
    study: Study,
    found: RatingsFile,
    questions: Mapping[str, Question],
    items: Mapping[tuple[int, str], int],
) -> None:
    who = {rating.rater: rating.model for ratings in found.values() for rating in ratings}
    roles = {False: Rater.Role.ANNOTATOR, True: Rater.Role.MODEL}
    made = Rater.objects.bulk_create(Rater(study=study, name=n, role=roles[m], active=False) for n, m in who.items())
    raters = {rater.name: rater.id for rater in made}
    slots: dict[int, dict[str, int]] = defaultdict(dict)
    for its_item, its_slot, system in sql.rows(SLOTS, study.id):
        slots[its_item][system] = its_slot
    # Where each item has one order throughout, the file listed its systems, and did not record what raters saw.
    pairs = {(r.item, r.pair) for ratings in found.values() for r in ratings if r.pair and not r.model}
    shuffled = len(pairs) > len({item for item, _ in pairs})

    orders: dict[tuple[int, int, int], tuple[int, ...]] = {}
    rows: dict[tuple[int, int, int], list[recording.Row]] = defaultdict(list)
    for name, ratings in found.items():
        question = questions[name]
        kind, phase = Kind(question.kind), question.phase
        for rating in ratings:
            item = items[phase, _item_key(rating, kind)]
            sitting, slot, value, weighted = (raters[rating.rater], item, phase), None, rating.value, rating.weighted
            if rating.pair:
                slot, value = slots[item].get(value), value * (value == TIE)
                if weighted is not None and rating.pair[0] > rating.pair[1]:
                    weighted = 1 - weighted
                if shuffled and not rating.model:
                    orders[sitting] = tuple(slots[item][system] for system in rating.pair)
            elif kind in (Kind.RANK, Kind.BEST):
                slot = slots[item][rating.system]
            rows[sitting].append((question.id, slot, value, weighted, rating.flipped))
    for part in arrivals.in_steps(sorted(rows, key=itemgetter(1)), weight=max(map(len, rows.values()))):
        sittings = {recording.Sitting(*key, orders.get(key, ())): rows[key] for key in part}
        with writer.step():
            recording.record(study, sittings)
