"""The items of imported ratings, a step's worth at a time, so that memory holds little but the file's own columns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, pairwise
from typing import NamedTuple

import numpy as np
from django.utils.translation import gettext as _

from apps.annotation import sampling
from apps.annotation.sampling import Planned
from apps.corpus import arrivals
from apps.corpus.models import Corpus, Summary
from secondread.agreement.ratings import Kind, Rating
from secondread.errors import UserError


class Column(NamedTuple):
    """One question's ratings."""

    name: str
    phase: int
    kind: Kind | None
    ratings: Sequence[Rating]

    @property
    def ranks(self) -> bool:
        return self.kind in (Kind.RANK, Kind.BEST)

    def item_key(self, rating: Rating) -> str:
        """A ranking is one item, though each of its systems has a rating."""
        if not self.ranks:
            return rating.item
        key = rating.item.removesuffix(f":{rating.system}")
        return key if key != rating.item else rating.dialogue or key


Given = list[tuple[Column, Rating]]


class Rated(NamedTuple):
    plan: Planned
    given: Given


class Items:
    """In the order in which they first occur. They can be gone through more than once."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = columns
        self._starts = np.cumsum([0, *(len(column.ratings) for column in columns)])
        numbering = count()
        known: dict[int, dict[str, int]] = defaultdict(lambda: defaultdict(numbering.__next__))
        each = (map(known[column.phase].__getitem__, map(column.item_key, column.ratings)) for column in columns)
        numbers = np.fromiter(chain.from_iterable(each), np.int32)
        self.count = next(numbering)
        self._order = np.argsort(numbers, kind="stable")
        self._numbers = numbers[self._order]

    def __iter__(self) -> Iterator[list[Rated]]:
        numbers = self._numbers
        firsts = numbers[[part[0] for part in arrivals.in_steps(range(len(numbers)))]]
        for start, end in pairwise([*np.searchsorted(numbers, np.unique(firsts)), len(numbers)]):
            owners = np.searchsorted(self._starts, self._order[start:end], side="right") - 1
            places = self._order[start:end] - self._starts[owners]
            items: dict[int, Given] = defaultdict(list)
            for number, owner, place in zip(numbers[start:end].tolist(), owners.tolist(), places.tolist(), strict=True):
                items[number].append((self._columns[owner], self._columns[owner].ratings[place]))
            yield [Rated(_plan(given), given) for given in items.values()]


class Texts:
    """Ties items to a corpus's dialogues by id, and to their systems' summaries."""

    def __init__(self, corpus: Corpus, systems: Sequence[str]) -> None:
        self._named = systems[0].casefold() if len(systems) == 1 else ""
        self._keys = sampling.dialogue_keys(corpus.documents.all())
        # An id will do for its key, unless it occurs in several splits.
        by_id: dict[str, int] = {}
        for document, name in corpus.documents.exclude(split="").values_list("id", "external_id").iterator():
            by_id[name] = 0 if name in by_id else document
        self._documents = {name: document for name, document in by_id.items() if document}
        self._documents.update((key, document) for document, (key, _dialogue) in self._keys.items())

    def tied(self, part: Sequence[Rated]) -> list[Planned]:
        """An item for which no dialogue, or not every summary, is found stays as it is."""
        found = [self._document(each.plan) for each in part]
        summaries: dict[int | None, dict[str, tuple[str, int]]] = defaultdict(dict)
        rows = Summary.objects.filter(document__in=set(found) - {None}).values_list("document", "system__name", "id")
        for document, system, summary in rows:
            summaries[document][system.casefold()] = system, summary
        return [self._tie(each.plan, own, summaries[own]) for each, own in zip(part, found, strict=True)]

    def _document(self, plan: Planned) -> int | None:
        names = (plan.key, plan.key.rpartition(":")[0], plan.dialogue)
        return next((self._documents[name] for name in names if name in self._documents), None)

    def _tie(self, plan: Planned, document: int | None, own: Mapping[str, tuple[str, int]]) -> Planned:
        # Ratings that name no system are of the one that the user names, or of the dialogue's only summary.
        unnamed = self._named or (next(iter(own)) if len(own) == 1 else "")
        slots = [own.get(system.casefold() or unnamed) for system, _summary in plan.slots]
        if not (document and all(slots)):
            return plan
        named = [(given or slot[0], slot[1]) for (given, _summary), slot in zip(plan.slots, slots, strict=True) if slot]
        if plan.dialogue in self._documents or plan.dialogue == plan.key:
            plan = plan._replace(dialogue=self._keys[document][1])
        return plan._replace(document=document, slots=named)


def _plan(given: Given) -> Planned:
    systems: set[str] = set()
    for column, rating in {(column.name, rating.item): (column, rating) for column, rating in given}.values():
        systems.update(rating.pair or [rating.system])
        if not column.ranks and len(systems) > max(1, len(rating.pair)):
            raise UserError(
                _("The item {item} has other systems for {question} than for an earlier question.").format(
                    item=rating.item, question=column.name
                )
            )
    key = column.item_key(rating)
    return Planned(column.phase, None, key, rating.dialogue or key, [(system, None) for system in sorted(systems)])
