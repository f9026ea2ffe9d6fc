"""Stores parsed files in a corpus: all of them or nothing, and never over what is there."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.core import sql
from apps.corpus import recordings
from apps.corpus.models import Corpus, Document, Summary, System, document_key
from apps.corpus.queries import checked_name, require, split_named
from secondread.errors import UserError
from secondread.formats.bundles import Bundle, gather, read_bundle
from secondread.formats.dialogues import TEXT_SUFFIXES, Options, Parsed
from secondread.formats.source import Source
from secondread.language import numeral
from secondread.records import Dialogue, Turn, spoken, transcript
from secondread.text import fold

_BATCH = 400
_CONFLICTS_SHOWN = 5


@dataclass(frozen=True)
class Plan:
    """What an import would store. Making it stores nothing, so a preview can show it."""

    corpus: str
    options: Options
    files: list[Parsed]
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
    met: set[tuple[str, str]] = field(default_factory=set, repr=False)
    """A dialogue that comes in two of the import's files counts once."""

    def as_json(self) -> dict[str, object]:
        counts = {name: value for name, value in vars(self).items() if name != "met"}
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
    arriving = dict.fromkeys((d.split, d.id) for parsed in files for d in parsed.dialogues if d.turns)
    owners = recordings.owners(bundle.recordings, arriving=arriving, corpus=existing, split=split)
    return Plan(name, options, files, owners, notes)


def import_bundle(bundle: Bundle, *, corpus: str, options: Options) -> Imported:
    plan = plan_import(bundle, corpus=corpus, options=options)
    with recordings.written(bundle.recordings) as audio, transaction.atomic():
        imported = Imported(Corpus.objects.get_or_create(name=plan.corpus)[0], notes=plan.notes)
        sql.lock(Corpus, imported.corpus.id)
        for parsed in plan.files:
            _import_file(imported, parsed, plan.options)
        for recording, file, key in zip(audio, bundle.recordings, plan.owners, strict=True):
            imported.recordings += recordings.attach(recording, file=file, corpus=imported.corpus, key=key)
    return imported


def _dialogues(count: int) -> str:
    return ngettext("{n} dialogue", "{n} dialogues", count).format(n=numeral(count))


def _import_file(imported: Imported, parsed: Parsed, options: Options) -> None:
    dialogues = _placed(imported.corpus, parsed, options.split)
    systems = _systems(imported, dialogues)
    conflicts = [
        parsed.source.error(cause, dialogue.line)
        for start in range(0, len(dialogues), _BATCH)
        for dialogue, cause in _store(imported, dialogues[start : start + _BATCH], systems, options)
    ]
    if conflicts:
        rest = len(conflicts) - _CONFLICTS_SHOWN
        more = [ngettext("… and {n} more.", "… and {n} more.", rest).format(n=numeral(rest))] if rest > 0 else []
        raise UserError("\n".join([*map(str, conflicts[:_CONFLICTS_SHOWN]), *more, _("Nothing was imported.")]))


def _placed(corpus: Corpus, parsed: Parsed, split: str) -> list[Dialogue]:
    """Gives a text file's summaries the ids of the split's dialogues, line by line."""
    ids = corpus.documents.filter(split=split).values_list("external_id", flat=True)
    if not parsed.in_order:
        first = parsed.dialogues[0].turns if parsed.source.suffix in TEXT_SUFFIXES else []
        if len(first) == 1 and not first[0]["speaker"] and 2 < first[0]["text"].count("\n") + 1 == ids.count():
            raise parsed.source.error(
                _(
                    "has no speakers, and a line for each stored dialogue, so it looks like summaries. "
                    "Name their system (on the command line, --system NAME)."
                )
            )
        return parsed.dialogues
    if len(ids) != len(parsed.dialogues):
        if split:
            cause = _('has {lines}, but {corpus} has {dialogues} in the split "{split}".')
        else:
            cause = _("has {lines}, but {corpus} has {dialogues} without a split.")
        lines = ngettext("{n} line", "{n} lines", len(parsed.dialogues)).format(n=numeral(len(parsed.dialogues)))
        cause = cause.format(lines=lines, corpus=corpus, dialogues=_dialogues(len(ids)), split=split)
        raise parsed.source.error(" ".join([cause, _("A text file of summaries needs one line for each, in order.")]))
    return [replace(dialogue, id=known) for dialogue, known in zip(parsed.dialogues, ids, strict=True)]


def _systems(imported: Imported, dialogues: Sequence[Dialogue]) -> dict[str, System]:
    names = sorted({name for d in dialogues for name in d.summaries}, key=lambda n: (not n.startswith("reference"), n))
    imported.systems += [name for name in names if name not in imported.systems]
    return {name: imported.corpus.systems.get_or_create(name=name)[0] for name in names}


def _store(
    imported: Imported, batch: Sequence[Dialogue], systems: dict[str, System], options: Options
) -> list[tuple[Dialogue, str]]:
    """Adds what is new, and returns what contradicts the corpus."""
    corpus = imported.corpus
    stored = corpus.documents.filter(
        split__in={d.split for d in batch}, external_id__in={d.id for d in batch}
    ).order_by()
    known = {(document.split, document.external_id): document for document in stored}
    rows = Summary.objects.filter(document__in=stored).order_by().values_list("document_id", "system_id", "text")
    texts = {(document, system): text for document, system, text in rows}
    imported.dialogues += _insert_documents(
        corpus, [d for d in batch if d.turns and (d.split, d.id) not in known], systems
    )
    ids = {(split, external_id): pk for split, external_id, pk in stored.values_list("split", "external_id", "id")}

    conflicts, new_summaries = [], []
    for dialogue in batch:
        key, pk = document_key(dialogue.split, dialogue.id), ids.get((dialogue.split, dialogue.id))
        document = known.get((dialogue.split, dialogue.id))
        if pk is None:
            cause = _('"{key}" has no dialogue here or in {corpus}. Is its split given, and right?')
            conflicts.append((dialogue, cause.format(key=key, corpus=corpus)))
            continue
        if document and dialogue.turns and spoken(dialogue.turns) != spoken(document.turns):
            conflicts.append((dialogue, _difference(dialogue.turns, document.turns).format(key=key, corpus=corpus)))
            continue
        if document and dialogue.label and document.label not in ("", dialogue.label):
            cause = _('"{key}" is already in {corpus}, labelled "{label}".')
            conflicts.append((dialogue, cause.format(key=key, corpus=corpus, label=document.label)))
        elif document:
            imported.already_there += (dialogue.split, dialogue.id) not in imported.met
            _complete(document, dialogue, dialogue.language if options.language else "")
        imported.met.add((dialogue.split, dialogue.id))
        for name, text in dialogue.summaries.items():
            earlier = texts.get((pk, systems[name].id))
            if earlier is None and systems[name].kind != System.Kind.IMPORTED:
                cause = _('"{name}" is a system that a run made. Use another name.')
                conflicts.append((dialogue, cause.format(name=name)))
            elif earlier is None:
                new_summaries.append((pk, systems[name].id, text))
            elif earlier != text:
                cause = _('"{key}" already has a different "{name}" summary. Use a new name.')
                conflicts.append((dialogue, cause.format(key=key, name=name)))
    imported.summaries += sql.insert(Summary, ("document_id", "system_id", "text"), new_summaries)
    return conflicts


def _difference(turns: list[Turn], stored: list[Turn]) -> str:
    if [turn["text"] for turn in turns] == [turn["text"] for turn in stored]:
        return _(
            '"{key}" is already in {corpus}, with other speakers. A stored dialogue never changes: use another corpus.'
        )
    return _(
        '"{key}" is already in {corpus}, with different text. If ids restart in each file, give each its own split.'
    )


def _insert_documents(corpus: Corpus, dialogues: Sequence[Dialogue], systems: dict[str, System]) -> int:
    columns = ("corpus_id", "split", "external_id", "language", "label", "turns", "extra", "selected_id", "search_text")
    values = [
        (
            corpus.id,
            d.split,
            d.id,
            d.language,
            d.label,
            json.dumps(d.turns),
            json.dumps(d.extra),
            systems[d.selected].id if d.selected else None,
            _search_text(d.id, d.label, transcript(d.turns)),
        )
        for d in dialogues
    ]
    return sql.insert(Document, columns, values)


def _complete(document: Document, dialogue: Dialogue, language: str) -> None:
    """A later file may bring a label, columns or times that the first one lacked, or correct a detected language."""
    label, extra = document.label or dialogue.label, {**dialogue.extra, **document.extra}
    turns = [
        {**old, "extra": new["extra"] | old.get("extra", {})} if "extra" in new else old
        for old, new in zip(document.turns, dialogue.turns or document.turns, strict=True)
    ]
    changes = {"label": label, "extra": extra, "turns": turns, "language": language or document.language}
    if any(getattr(document, name) != value for name, value in changes.items()):
        search_text = _search_text(document.external_id, label, document.text)
        Document.objects.filter(id=document.id).update(**changes, search_text=search_text)


def _search_text(*parts: str) -> str:
    return fold(" ".join(parts))
