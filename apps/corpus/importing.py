"""Stores parsed files in a corpus: all of them or nothing, and never over what is there."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.core import sql
from apps.corpus import arrivals, recordings
from apps.corpus.models import Corpus, Document, Summary, System, document_key
from apps.corpus.queries import checked_name, require, split_named
from secondread.errors import UserError
from secondread.formats.bundles import Bundle, gather, read_bundle
from secondread.formats.dialogues import TEXT_SUFFIXES, Checked, Options
from secondread.formats.source import Source
from secondread.language import numeral
from secondread.records import Dialogue, Turn, spoken, transcript
from secondread.text import fold

_CONFLICTS_SHOWN = 5
_COLUMNS = ("corpus_id", "split", "external_id", "language", "label", "turns", "extra", "selected_id", "search_text")


@dataclass(frozen=True)
class Plan:
    """What an import would store. Making it stores nothing, so a preview can show it."""

    corpus: str
    options: Options
    files: list[Checked]
    owners: list[recordings.Key]
    """The dialogue of each of the bundle's recordings."""
    notes: list[str]


@dataclass
class Imported:
    corpus: Corpus
    dialogues: int = 0
    summaries: int = 0
    recordings: int = 0
    already_there: int = 0
    systems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    last: int = 0
    """The id of the last dialogue that it read."""

    def as_json(self) -> dict[str, object]:
        counts = {name: value for name, value in vars(self).items() if name != "last"}
        return counts | {"corpus": self.corpus.name, "corpus_id": self.corpus.id}

    def __str__(self) -> str:
        summaries = ngettext("{n} summary", "{n} summaries", self.summaries).format(n=numeral(self.summaries))
        added = _("Added {dialogues} and {summaries} to {corpus}.")
        sentences = [added.format(dialogues=_dialogues(self.dialogues), summaries=summaries, corpus=self.corpus)]
        if self.recordings:
            audio = ngettext("Added {n} recording.", "Added {n} recordings.", self.recordings)
            sentences.append(audio.format(n=numeral(self.recordings)))
        if self.already_there:
            sentences.append(_("Already there: {n}.").format(n=numeral(self.already_there)))
        if self.systems:
            sentences.append(_("Systems read: {names}.").format(names=", ".join(self.systems)))
        return " ".join([*sentences, *self.notes])


def import_files(sources: Iterable[Source | Path], *, corpus: str, options: Options) -> Imported:
    """A path may be a folder's."""
    return import_bundle(gather(sources), corpus=corpus, options=options)


def plan_import(bundle: Bundle, *, corpus: str, options: Options) -> Plan:
    name, split = checked_name(corpus, "corpus"), options.split.strip() and checked_name(options.split, "split")
    existing = Corpus.objects.filter(name__iexact=name).first()
    if existing:  # "Dev" after "dev" would otherwise import everything a second time.
        name, split = require(existing).name, split_named(existing, split)
    options = replace(options, split=split, system=options.system.strip() and checked_name(options.system, "system"))
    files, notes = read_bundle(bundle, options)
    arriving = ((d.split, d.id) for checked in files for d in checked.dialogues if d.turns)
    owners = recordings.owners(bundle.recordings, arriving=arriving, corpus=existing, split=split)
    return Plan(name, options, files, owners, notes)


def import_bundle(bundle: Bundle, *, corpus: str, options: Options) -> Imported:
    plan = plan_import(bundle, corpus=corpus, options=options)
    with recordings.written(bundle.recordings) as audio, arrivals.arriving(Corpus, plan.corpus) as writer:
        with writer.step():
            target = Corpus.objects.filter(name__iexact=plan.corpus).first() or writer.create(Corpus(name=plan.corpus))
            writer.hide(Document, require(target).id)
        storing = _Storing(writer, Imported(target, notes=plan.notes), plan)
        for checked in plan.files:
            storing.add_file(checked)
        new = recordings.new_ones(zip(audio, bundle.recordings, plan.owners, strict=True), target)
        with writer.last_step():
            storing.imported.recordings = recordings.attach(new)
    return storing.imported


def _dialogues(count: int) -> str:
    return ngettext("{n} dialogue", "{n} dialogues", count).format(n=numeral(count))


class _Storing:
    """Unlike anyone else, it sees the rows that are still arriving."""

    def __init__(self, writer: arrivals.Writer, imported: Imported, plan: Plan) -> None:
        self.writer, self.imported, self.plan, self.corpus = writer, imported, plan, imported.corpus
        self.documents = Document._base_manager.filter(corpus=self.corpus)
        self.last_before = arrivals.last_id(Document)
        self.systems: dict[str, System] = {}
        self.met: set[int] = set()
        """A stored dialogue that comes in two of the import's files counts once."""

    def add_file(self, checked: Checked) -> None:
        batches = self._placed(checked)
        self._add_systems(checked.systems)
        shown: list[str] = []
        rest = -_CONFLICTS_SHOWN
        for dialogue, cause in (conflict for batch in batches for conflict in self._add(batch)):
            if (rest := rest + 1) <= 0:
                shown.append(str(checked.source.error(cause, dialogue.line)))
        if shown:
            more = [ngettext("… and {n} more.", "… and {n} more.", rest).format(n=numeral(rest))] if rest > 0 else []
            raise UserError("\n".join([*shown, *more, _("Nothing was imported.")]))

    def _placed(self, checked: Checked) -> Iterator[list[Dialogue]]:
        """Gives a text file's summaries the ids of the split's dialogues, line by line."""
        split = self.plan.options.split
        ids = self.documents.filter(split=split).values_list("external_id", flat=True)
        if not checked.in_order:
            first = next(checked.dialogues).turns if checked.source.suffix in TEXT_SUFFIXES else []
            if len(first) == 1 and not first[0]["speaker"] and 2 < first[0]["text"].count("\n") + 1 == ids.count():
                raise checked.source.error(
                    _(
                        "has no speakers, and a line for each stored dialogue, so it looks like summaries. "
                        "Name their system (on the command line, --system NAME)."
                    )
                )
            return checked.batches()
        if len(ids) != checked.count:
            if split:
                cause = _('has {lines}, but {corpus} has {dialogues} in the split "{split}".')
            else:
                cause = _("has {lines}, but {corpus} has {dialogues} without a split.")
            lines = ngettext("{n} line", "{n} lines", checked.count).format(n=numeral(checked.count))
            cause = cause.format(lines=lines, corpus=self.corpus, dialogues=_dialogues(len(ids)), split=split)
            fix = _("A text file of summaries needs one line for each, in order.")
            raise checked.source.error(" ".join([cause, fix]))
        known = iter(ids)
        return ([replace(dialogue, id=next(known)) for dialogue in batch] for batch in checked.batches())

    def _add_systems(self, names: Collection[str]) -> None:
        for name in sorted({*names} - self.systems.keys(), key=lambda name: (not name.startswith("reference"), name)):
            with self.writer.step():
                sql.lock(Corpus, self.corpus.id)  # As a run does, to name its own.
                found = self.corpus.systems.filter(name=name).first()
                system = self.systems[name] = found or self.writer.create(System(corpus=self.corpus, name=name))
                if system.kind == System.Kind.IMPORTED:
                    self.writer.hide(Summary, system.id)
            self.imported.systems.append(name)

    def _add(self, batch: Sequence[Dialogue]) -> list[tuple[Dialogue, str]]:
        """Adds what is new, and returns what contradicts the corpus. All but the writing is done outside the step."""
        stored = self.documents.filter(split__in={d.split for d in batch}, external_id__in={d.id for d in batch})
        stored = stored.order_by().defer("search_text")
        known = {(d.split, d.external_id): d for d in self.writer.amended(list(stored))}
        rows = Summary._base_manager.filter(
            document__in=[d.id for d in known.values()], system__in=[system.id for system in self.systems.values()]
        )
        texts = {row[:2]: row[2] for row in rows.order_by().values_list("document_id", "system_id", "text")}

        conflicts: list[tuple[Dialogue, str]] = []
        documents, summaries, changes = [], [], {}
        for dialogue in batch:
            key, document = (dialogue.split, dialogue.id), known.get((dialogue.split, dialogue.id))
            if cause := _contradiction(dialogue, document):
                label = document.label if document else ""
                conflicts.append((dialogue, cause.format(key=document_key(*key), corpus=self.corpus, label=label)))
                continue
            if document is None:
                documents.append(self._row(dialogue))
            else:
                self._count_again(document)
                if values := _additions(document, dialogue, dialogue.language if self.plan.options.language else ""):
                    changes[document.id] = values
            for name, text in dialogue.summaries.items():
                earlier = texts.get((document.id, self.systems[name].id)) if document else None
                if earlier is None and self.systems[name].kind != System.Kind.IMPORTED:
                    cause = _('"{name}" is a system that a run made. Use another name.')
                    conflicts.append((dialogue, cause.format(name=name)))
                elif earlier is None:
                    summaries.append((key, self.systems[name].id, text))
                elif earlier != text:
                    cause = _('"{key}" already has a different "{name}" summary. Use a new name.')
                    conflicts.append((dialogue, cause.format(key=document_key(*key), name=name)))

        with self.writer.step():
            self.imported.dialogues += sql.insert(Document, _COLUMNS, documents)
            ids = {(split, name): id_ for split, name, id_ in stored.values_list("split", "external_id", "id")}
            new = [(ids[key], system, text) for key, system, text in summaries]
            self.imported.summaries += sql.insert(Summary, ("document_id", "system_id", "text"), new)
            self.writer.amend(changes)
        self.imported.last = ids.get((batch[-1].split, batch[-1].id), 0)
        return conflicts

    def _count_again(self, document: Document) -> None:
        self.imported.already_there += document.id <= self.last_before and document.id not in self.met
        if len(self.plan.files) > 1:
            self.met.add(document.id)

    def _row(self, d: Dialogue) -> tuple[Any, ...]:
        selected = self.systems[d.selected].id if d.selected else None
        texts = json.dumps(d.turns), json.dumps(d.extra), selected, _search_text(d.id, d.label, transcript(d.turns))
        return self.corpus.id, d.split, d.id, d.language, d.label, *texts


def _contradiction(dialogue: Dialogue, document: Document | None) -> str:
    if document is None:
        return (
            "" if dialogue.turns else _('"{key}" has no dialogue here or in {corpus}. Is its split given, and right?')
        )
    if dialogue.turns and spoken(dialogue.turns) != spoken(document.turns):
        return _difference(dialogue.turns, document.turns)
    if dialogue.label and document.label not in ("", dialogue.label):
        return _('"{key}" is already in {corpus}, labelled "{label}".')
    return ""


def _difference(turns: list[Turn], stored: list[Turn]) -> str:
    if [turn["text"] for turn in turns] == [turn["text"] for turn in stored]:
        return _(
            '"{key}" is already in {corpus}, with other speakers. A stored dialogue never changes: use another corpus.'
        )
    return _(
        '"{key}" is already in {corpus}, with different text. If ids restart in each file, give each its own split.'
    )


def _additions(document: Document, dialogue: Dialogue, language: str) -> dict[str, Any]:
    """A later file may bring a label, columns or times that the first one lacked, or correct a detected language."""
    label, extra = document.label or dialogue.label, {**dialogue.extra, **document.extra}
    turns = [
        {**old, "extra": new["extra"] | old.get("extra", {})} if "extra" in new else old
        for old, new in zip(document.turns, dialogue.turns or document.turns, strict=True)
    ]
    values = {"label": label, "extra": extra, "turns": turns, "language": language or document.language}
    changes = {name: value for name, value in values.items() if getattr(document, name) != value}
    if "label" in changes:
        changes["search_text"] = _search_text(document.external_id, label, document.text)
    return changes


def _search_text(*parts: str) -> str:
    return fold(" ".join(parts))
