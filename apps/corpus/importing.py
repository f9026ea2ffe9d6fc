"""Stores parsed files in a corpus: all of them or nothing, and never over what is there."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from django.db import transaction

from apps.corpus.models import Corpus, Document, Summary, System, document_key
from apps.corpus.queries import checked_name
from secondread.errors import UserError
from secondread.formats.dialogues import Options, Parsed, read_dialogues
from secondread.formats.source import Source
from secondread.records import Dialogue, transcript
from secondread.text import fold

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
        dialogues = f"{self.dialogues:,} dialogue{'s' * (self.dialogues != 1)}"
        summaries = f"{self.summaries:,} {'summary' if self.summaries == 1 else 'summaries'}"
        known = f" Already there: {self.already_there:,}." if self.already_there else ""
        return f"Added {dialogues} and {summaries} to {self.corpus}.{known}"


def import_files(sources: Iterable[Source], *, corpus: str, options: Options) -> Imported:
    name = checked_name(corpus, "corpus")
    options = replace(
        options,
        split=options.split.strip() and checked_name(options.split, "split"),
        system=options.system.strip() and checked_name(options.system, "system"),
    )
    files = [read_dialogues(source, options) for source in sources]
    with transaction.atomic():
        imported = Imported(Corpus.objects.get_or_create(name=name)[0])
        for parsed in files:
            dialogues = (
                _in_stored_order(imported.corpus, parsed, options.split) if parsed.in_order else parsed.dialogues
            )
            systems = _systems(imported, dialogues)
            conflicts = [
                parsed.source.error(cause, dialogue.line)
                for start in range(0, len(dialogues), _BATCH)
                for dialogue, cause in _store(imported, dialogues[start : start + _BATCH], systems)
            ]
            if conflicts:
                more = [f"… and {len(conflicts) - _CONFLICTS_SHOWN:,} more."] * (len(conflicts) > _CONFLICTS_SHOWN)
                advice = "Nothing was imported. If ids restart in each file, give each file its own split."
                raise UserError("\n".join([*map(str, conflicts[:_CONFLICTS_SHOWN]), *more, advice]))
    return imported


def _in_stored_order(corpus: Corpus, parsed: Parsed, split: str) -> list[Dialogue]:
    ids = list(corpus.documents.filter(split=split).values_list("external_id", flat=True))
    if len(ids) != len(parsed.dialogues):
        where = f'in the split "{split}"' if split else "without a split"
        raise parsed.source.error(
            f"has {len(parsed.dialogues):,} lines, but {corpus} has {len(ids):,} dialogues {where}. "
            "A text file of summaries needs one line for each, in order."
        )
    return [replace(dialogue, id=known) for dialogue, known in zip(parsed.dialogues, ids, strict=True)]


def _systems(imported: Imported, dialogues: Sequence[Dialogue]) -> dict[str, System]:
    names = sorted({name for d in dialogues for name in d.summaries}, key=lambda n: (not n.startswith("reference"), n))
    imported.systems += [name for name in names if name not in imported.systems]
    return {name: imported.corpus.systems.get_or_create(name=name)[0] for name in names}


def _store(imported: Imported, batch: Sequence[Dialogue], systems: dict[str, System]) -> list[tuple[Dialogue, str]]:
    """Adds what is new, and returns what contradicts the corpus."""
    stored = imported.corpus.documents.filter(split__in={d.split for d in batch}, external_id__in={d.id for d in batch})
    documents = {(document.split, document.external_id): document for document in stored.order_by()}
    rows = Summary.objects.filter(document__in=stored.order_by()).values_list("document_id", "system_id", "text")
    texts = {(document, system): text for document, system, text in rows}
    conflicts, new_documents, new_summaries = [], [], []
    for dialogue in batch:
        key = document_key(dialogue.split, dialogue.id)
        document = documents.get((dialogue.split, dialogue.id))
        if document is None and not dialogue.turns:
            conflicts.append((dialogue, f'"{key}" has no dialogue here, and none in {imported.corpus}.'))
            continue
        if document is None:
            document = _new_document(imported.corpus, dialogue, systems)
            new_documents.append(document)
        elif dialogue.turns and dialogue.turns != document.turns:
            conflicts.append((dialogue, f'"{key}" is already in {imported.corpus}, with different text.'))
            continue
        elif dialogue.label and document.label not in ("", dialogue.label):
            conflicts.append((dialogue, f'"{key}" is already in {imported.corpus}, labelled "{document.label}".'))
        else:
            imported.already_there += 1
            _complete(document, dialogue)
        for name, text in dialogue.summaries.items():
            known = texts.get((document.id, systems[name].id))
            if known is None and systems[name].kind != System.Kind.IMPORTED:
                conflicts.append((dialogue, f'"{name}" is a system that a run made. Use another name.'))
            elif known is None:
                new_summaries.append(Summary(document=document, system=systems[name], text=text))
            elif known != text:
                conflicts.append((dialogue, f'"{key}" already has a different "{name}" summary.'))
    imported.dialogues += len(Document.objects.bulk_create(new_documents))
    imported.summaries += len(Summary.objects.bulk_create(new_summaries))
    return conflicts


def _new_document(corpus: Corpus, dialogue: Dialogue, systems: dict[str, System]) -> Document:
    return Document(
        corpus=corpus,
        split=dialogue.split,
        external_id=dialogue.id,
        language=dialogue.language,
        label=dialogue.label,
        turns=dialogue.turns,
        extra=dialogue.extra,
        selected=systems.get(dialogue.selected),
        search_text=_search_text(dialogue.id, dialogue.label, transcript(dialogue.turns)),
    )


def _complete(document: Document, dialogue: Dialogue) -> None:
    """A later file may bring a label or columns that the first one lacked."""
    label, extra = document.label or dialogue.label, {**dialogue.extra, **document.extra}
    if (label, extra) != (document.label, document.extra):
        search_text = _search_text(document.external_id, label, document.text)
        Document.objects.filter(id=document.id).update(label=label, extra=extra, search_text=search_text)


def _search_text(*parts: str) -> str:
    return fold(" ".join(parts))
