"""Corpora of trial abstracts. Each is a document of one turn, which holds its title and its text."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.db.models import ProtectedError, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.core import sql
from apps.corpus import arrivals, queries
from apps.corpus.models import Corpus, Document
from secondread.consort import pubmed
from secondread.consort.records import Abstract, Labelled
from secondread.errors import UserError
from secondread.formats import languages
from secondread.formats.bibliography import Found, abstract_line, merging
from secondread.formats.dialogues import NAME_LENGTH
from secondread.language import numeral
from secondread.text import clean, fold, listed

NO_ABSTRACT = "no abstract"
"""The label of a record that has none."""
_FACTS = ("pmid", "doi", "year", "journal", "authors")
_LABELS = ("answers", "questions", "explanations")
_COLUMNS = ("language", "label", "turns", "extra", "search_text")


@dataclass
class Stored:
    corpus: Corpus
    abstracts: int = 0
    """New records that have one."""
    filled: int = 0
    """Stored records that had none until now."""
    merged: int = 0
    already_there: int = 0
    without_abstract: list[Abstract] = field(default_factory=list)
    """Those of this import that still have none."""
    unknown: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_look_up: bool = False

    def as_json(self) -> dict[str, object]:
        missing = [{"id": a.id, "title": a.title, "pmid": a.pmid, "doi": a.doi} for a in self.without_abstract]
        counts = {name: value for name, value in vars(self).items() if name != "is_look_up"}
        return counts | {"corpus": self.corpus.name, "corpus_id": self.corpus.id, "without_abstract": missing}

    def __str__(self) -> str:
        added = ngettext("Added {n} abstract to {corpus}.", "Added {n} abstracts to {corpus}.", self.abstracts)
        missing = len(self.without_abstract)
        counts = [
            (self.filled, ngettext("Filled in {n} missing abstract.", "Filled in {n} missing abstracts.", self.filled)),
            (self.merged, ngettext("Merged {n} duplicate.", "Merged {n} duplicates.", self.merged)),
            (self.already_there, _("Already there: {n}.")),
            (missing, ngettext("{n} record has no abstract, and will not be scored.",
                               "{n} records have no abstract, and will not be scored.", missing)),
        ]  # fmt: skip
        sentences = [sentence.format(n=numeral(count)) for count, sentence in counts if count]
        if self.is_look_up and not self.filled:
            sentences.insert(0, _("The look-up brought no abstract."))
        if self.abstracts or not (self.filled or self.is_look_up):
            sentences.insert(0, added.format(n=numeral(self.abstracts), corpus=self.corpus))
        return " ".join([*sentences, *self.notes])


def scorable(corpus: Corpus) -> QuerySet[Document]:
    return corpus.documents.exclude(label=NO_ABSTRACT).defer("search_text")


def without_abstract(corpus: Corpus) -> QuerySet[Document]:
    return corpus.documents.filter(label=NO_ABSTRACT).defer("search_text")


def matching(
    corpus: Corpus, *, search: str = "", year: int = 0, journal: str = "", missing: bool = False
) -> QuerySet[Document]:
    """A PMID or a DOI may be searched for in any of its spellings."""
    search = " ".join(pubmed.identifiers_in(search)) or search
    found = queries.documents(queries.require(corpus, Corpus.Kind.ABSTRACTS), search=search)
    wanted = {"extra__year": year, "extra__journal": clean(journal), "label": NO_ABSTRACT if missing else ""}
    return found.filter(**{lookup: value for lookup, value in wanted.items() if value})


def abstract_of(document: Document) -> Abstract:
    title, _break, text = document.text.partition("\n")
    facts = {name: document.extra[name] for name in _FACTS if name in document.extra}
    return Abstract(document.external_id, title, text, authors=tuple(facts.pop("authors", ())), **facts)


def record_of(document: Document) -> Labelled:
    return Labelled(abstract_of(document), *(document.extra.get(name, {}) for name in _LABELS))


def labelled_in(corpus: Corpus) -> list[Labelled]:
    """The abstracts that were imported with people's answers."""
    return [record_of(document) for document in scorable(corpus).filter(extra__has_key="answers")]


def lines(documents: Iterable[Document]) -> Iterator[dict[str, Any]]:
    return (abstract_line(record_of(document)) for document in documents)


def exported(corpus: Corpus) -> Iterator[dict[str, Any]]:
    """The lines of a corpus of any kind."""
    return lines(queries.documents(corpus).iterator()) if corpus.holds_abstracts else queries.dialogue_lines(corpus)


def look_up(identifiers: Sequence[str]) -> Found:
    return pubmed.look_up(identifiers, pubmed.Service(folder=settings.DATA_HOME))


def destination(name: str) -> Corpus:
    """The corpus of abstracts with this name, whatever its case. A new one is not saved yet."""
    name = queries.checked_name(name, "corpus")
    existing = Corpus.objects.filter(name=name).first() or Corpus.objects.filter(name__iexact=name).first()
    return queries.require(existing or Corpus(name=name, kind=Corpus.Kind.ABSTRACTS), Corpus.Kind.ABSTRACTS)


def store(abstracts: Iterable[Abstract | Labelled], *, corpus: str) -> Stored:
    records = [one if isinstance(one, Labelled) else Labelled(one, {}) for one in abstracts]
    return store_found(Found(records), corpus=corpus)


def store_found(found: Found, *, corpus: str) -> Stored:
    """All of it or nothing. A stored abstract keeps its text and its id, and only its gaps are filled."""
    target = destination(corpus)
    if not found.records:
        raise UserError(" ".join([*found.notes, _("Nothing was imported.")]))
    with arrivals.arriving(Corpus, target.name) as writer:
        with writer.step():
            target = destination(corpus)
            writer.hide(Document, (target if target.pk else writer.create(target)).id)
        return _store(writer, target, found)


def _store(writer: arrivals.Writer, target: Corpus, found: Found) -> Stored:
    outcome = Stored(target, merged=found.merged, unknown=found.unknown, notes=[*found.notes])
    changes: dict[int, dict[str, Any]] = {}
    documents = list(target.documents.defer("search_text"))
    records = [*map(record_of, documents), *found.records]
    new, joined, twins = [], [], []
    for group in merging.duplicates([record.abstract for record in records]):
        stored = [documents[place] for place in group if place < len(documents)]
        if not (arrived := len(group) - len(stored)):
            continue
        joined.append([records[place] for place in group])
        record = merging.combined(joined[-1])
        outcome.merged += arrived - 1
        outcome.without_abstract += [] if record.abstract.text else [record.abstract]
        if stored:
            twins += _complete(outcome, stored, record, changes)
        else:
            new.append(record)
    rows = _rows(target, new, taken={document.external_id for document in documents})
    for part in arrivals.in_steps(rows, weight=10):
        with writer.step():
            sql.insert(Document, ("corpus_id", "split", "external_id", *_COLUMNS), part)
    for ids in arrivals.in_steps([*changes], weight=10):
        with writer.step():
            writer.amend({id_: changes[id_] for id_ in ids})
    with writer.last_step():
        in_use = _delete(outcome, twins)
    outcome.abstracts = sum(bool(record.abstract.text) for record in new)
    outcome.notes += merging.disagreements(joined)
    if in_use:
        note = _("These turn out to be copies of other records, but stay because an audit uses them: {names}.")
        outcome.notes.append(note.format(names=listed(in_use, merging.NAMES_SHOWN)))
    return outcome


def _complete(outcome: Stored, stored: list[Document], record: Labelled, changes: dict[int, Any]) -> list[Document]:
    """A new copy may show that two stored records are one. Returns all but the one to keep."""
    kept, *twins = sorted(stored, key=lambda document: document.label == NO_ABSTRACT)
    filled = kept.label == NO_ABSTRACT and bool(record.abstract.text)
    outcome.filled += filled
    outcome.already_there += not filled
    values = _values(record, languages.detect([record.abstract.text])[0] if filled else kept.language)
    if kept.label != NO_ABSTRACT:  # Quotes count from the start of the title, so even a missing one must stay so.
        values["turns"] = kept.turns
    if (values["turns"], values["extra"]) != (kept.turns, kept.extra):
        changes[kept.id] = values
    return twins


def _delete(outcome: Stored, twins: list[Document]) -> list[str]:
    """Returns the ids of those that an audit uses, which stay."""
    in_use = []
    for twin in twins:
        try:
            twin.delete()
            outcome.merged += 1
        except ProtectedError:
            in_use.append(twin.external_id)
    return in_use


def _rows(corpus: Corpus, records: Sequence[Labelled], *, taken: set[str]) -> list[tuple[Any, ...]]:
    rows = []
    detected = languages.detect([record.abstract.text or record.abstract.title for record in records])
    for record, language in zip(records, detected, strict=True):
        abstract = record.abstract
        name = merging.distinct_id(abstract) if abstract.id in taken else abstract.id
        if name in taken:
            name = f"{name}-{len(taken)}"
        if len(name) > NAME_LENGTH:
            cause = _("“{name}…” is too long for an id: {most} characters at most.")
            raise UserError(cause.format(name=name[:40], most=NAME_LENGTH))
        taken.add(name)
        values = _values(record, language)
        values |= {column: json.dumps(values[column]) for column in ("turns", "extra")}
        rows.append((corpus.id, "", name, *(values[column] for column in _COLUMNS)))
    return rows


def _values(record: Labelled, language: str) -> dict[str, Any]:
    abstract = record.abstract
    extra = {name: getattr(abstract, name) for name in _FACTS} | {"authors": list(abstract.authors)}
    extra |= {name: dict(getattr(record, name)) for name in _LABELS}
    words = abstract.id, abstract.pmid, abstract.doi, abstract.journal, *abstract.authors, abstract.whole
    return {
        "language": language,
        "label": "" if abstract.text else NO_ABSTRACT,
        "turns": [{"speaker": "", "text": abstract.whole}],
        "extra": {name: value for name, value in extra.items() if value},
        "search_text": fold(" ".join(words)),
    }
