"""Stores parsed files in a corpus: all of them or nothing, and never over what is there."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from django.db import transaction

from apps.core import sql
from apps.corpus.models import Corpus, Document, Summary, System, document_key
from apps.corpus.queries import checked_name, split_named
from secondread.errors import UserError
from secondread.formats.dialogues import TEXT_SUFFIXES, Options, Parsed, read_dialogues
from secondread.formats.source import Source
from secondread.records import Dialogue, spoken, transcript
from secondread.text import counted, fold

_BATCH = 400
_CONFLICTS_SHOWN = 5


@dataclass
class Imported:
    corpus: Corpus
    dialogues: int = 0
    summaries: int = 0
    already_there: int = 0
    systems: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, object]:
        return vars(self) | {"corpus": self.corpus.name, "corpus_id": self.corpus.id}

    def __str__(self) -> str:
        dialogues, summaries = counted(self.dialogues, "dialogue"), counted(self.summaries, "summary", "summaries")
        known = f" Already there: {self.already_there:,}." if self.already_there else ""
        systems = f" Systems read: {', '.join(self.systems)}." if self.systems else ""
        return f"Added {dialogues} and {summaries} to {self.corpus}.{known}{systems}"


def import_files(sources: Iterable[Source], *, corpus: str, options: Options) -> Imported:
    name, split = checked_name(corpus, "corpus"), options.split.strip() and checked_name(options.split, "split")
    existing = Corpus.objects.filter(name__iexact=name).first()
    if existing:  # "Dev" after "dev" would otherwise import everything a second time.
        split = split_named(existing, split)
    options = replace(options, split=split, system=options.system.strip() and checked_name(options.system, "system"))
    files = [read_dialogues(source, options) for source in sources]
    with transaction.atomic():
        imported = Imported(existing or Corpus.objects.get_or_create(name=name)[0])
        for parsed in files:
            _import_file(imported, parsed, options)
    return imported


def _import_file(imported: Imported, parsed: Parsed, options: Options) -> None:
    dialogues = _placed(imported.corpus, parsed, options.split)
    systems = _systems(imported, dialogues)
    conflicts = [
        parsed.source.error(cause, dialogue.line)
        for start in range(0, len(dialogues), _BATCH)
        for dialogue, cause in _store(imported, dialogues[start : start + _BATCH], systems, options)
    ]
    if conflicts:
        more = [f"… and {len(conflicts) - _CONFLICTS_SHOWN:,} more."] * (len(conflicts) > _CONFLICTS_SHOWN)
        raise UserError("\n".join([*map(str, conflicts[:_CONFLICTS_SHOWN]), *more, "Nothing was imported."]))


def _placed(corpus: Corpus, parsed: Parsed, split: str) -> list[Dialogue]:
    """Gives a text file's summaries the ids of the split's dialogues, line by line."""
    ids = corpus.documents.filter(split=split).values_list("external_id", flat=True)
    if not parsed.in_order:
        first = parsed.dialogues[0].turns if parsed.source.suffix in TEXT_SUFFIXES else []
        if len(first) == 1 and not first[0]["speaker"] and 2 < first[0]["text"].count("\n") + 1 == ids.count():
            raise parsed.source.error(
                "has no speakers, and a line for each stored dialogue, so it looks like summaries. Name their system "
                "(on the command line, --system NAME)."
            )
        return parsed.dialogues
    if len(ids) != len(parsed.dialogues):
        where = f'in the split "{split}"' if split else "without a split"
        raise parsed.source.error(
            f"has {counted(len(parsed.dialogues), 'line')}, but {corpus} has {counted(len(ids), 'dialogue')} {where}. "
            "A text file of summaries needs one line for each, in order."
        )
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
            conflicts.append((dialogue, f'"{key}" has no dialogue here or in {corpus}. Is its split given, and right?'))
            continue
        if document and dialogue.turns and spoken(dialogue.turns) != spoken(document.turns):
            advice = "If ids restart in each file, give each its own split."
            conflicts.append((dialogue, f'"{key}" is already in {corpus}, with different text. {advice}'))
            continue
        if document and dialogue.label and document.label not in ("", dialogue.label):
            conflicts.append((dialogue, f'"{key}" is already in {corpus}, labelled "{document.label}".'))
        elif document:
            imported.already_there += 1
            _complete(document, dialogue, dialogue.language if options.language else "")
        for name, text in dialogue.summaries.items():
            earlier = texts.get((pk, systems[name].id))
            if earlier is None and systems[name].kind != System.Kind.IMPORTED:
                conflicts.append((dialogue, f'"{name}" is a system that a run made. Use another name.'))
            elif earlier is None:
                new_summaries.append((pk, systems[name].id, text))
            elif earlier != text:
                conflicts.append((dialogue, f'"{key}" already has a different "{name}" summary. Use a new name.'))
    imported.summaries += sql.insert(Summary, ("document_id", "system_id", "text"), new_summaries)
    return conflicts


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
    """A later file may bring a label or columns that the first one lacked, or correct a detected language."""
    label, extra = document.label or dialogue.label, {**dialogue.extra, **document.extra}
    changes = {"label": label, "extra": extra, "language": language or document.language}
    if any(getattr(document, name) != value for name, value in changes.items()):
        search_text = _search_text(document.external_id, label, document.text)
        Document.objects.filter(id=document.id).update(**changes, search_text=search_text)


def _search_text(*parts: str) -> str:
    return fold(" ".join(parts))
