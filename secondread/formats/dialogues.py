"""Dialogues and their summaries from a user's file, and back out as dialogue lines."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from secondread import limits
from secondread.errors import UserError
from secondread.formats import languages
from secondread.formats.columns import NUMBERED, SUMMARY, TURN_LISTS, is_known, map_columns
from secondread.formats.datasets import with_usual_columns
from secondread.formats.json_records import read_json
from secondread.formats.source import Source
from secondread.formats.spool import Entry, Spool, in_batches
from secondread.formats.tables import SUFFIXES, Row, Scan, as_text, column_key, scan_table, storable
from secondread.formats.turns import check_turns, parse_turns, read_turns
from secondread.language import gettext as _
from secondread.language import numeral
from secondread.records import Dialogue, Turn, spoken
from secondread.text import clean, digest

TEXT_SUFFIXES = (".txt", ".text", ".md", "")
NAME_LENGTH = 200


@dataclass(frozen=True)
class Options:
    split: str = ""
    language: str = ""
    """For dialogues whose file does not say. Without it, the language is detected."""
    system: str = ""
    """Who wrote the file's summaries, which are otherwise the reference."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """Field to column, where the usual names do not apply."""
    guess: bool = True
    """Whether the usual names fill in the fields that `columns` leaves out."""


@dataclass(frozen=True)
class Parsed:
    source: Source
    dialogues: list[Dialogue]
    in_order: bool = False
    """The file has only summaries, one for each stored dialogue of its split, in the order they were imported."""


@dataclass(frozen=True)
class Checked:
    """A file that has been read through and found sound. Its dialogues come a batch at a time, as often as asked."""

    source: Source
    batches: Callable[[], Iterator[list[Dialogue]]]
    count: int
    systems: Collection[str] = ()
    has_turns: bool = True
    in_order: bool = False

    @property
    def dialogues(self) -> Iterator[Dialogue]:
        return (dialogue for batch in self.batches() for dialogue in batch)


def read_dialogues(source: Source, options: Options | None = None) -> Parsed:
    checked = check_file(source, options or Options())
    return Parsed(source, list(checked.dialogues), checked.in_order)


def check_file(source: Source, options: Options) -> Checked:
    """Memory does not grow with a table, unless it is a workbook."""
    if source.suffix in TEXT_SUFFIXES:
        entries = _summary_lines(source, options) if options.system else _plain(source, options)
        return replace(_checked(source, entries), in_order=bool(options.system))
    return _checked(source, _from_table(*read_columns(source, options), options))


def with_languages(dialogues: list[Dialogue], overall: str = "") -> list[Dialogue]:
    detected = iter(languages.detect([*_unknown(dialogues)], overall))
    return [replace(d, language=next(detected)) if d.turns and not d.language else d for d in dialogues]


def check_dialogue(dialogue: Dialogue) -> None:
    if "" in dialogue.summaries:
        raise UserError(_("a summary's system has no name."))
    if long := next((n for n in (dialogue.id, dialogue.split, *dialogue.summaries) if len(n) > NAME_LENGTH), None):
        cause = _('"{name}…" is too long for an id, split or system: {most} characters at most.')
        raise UserError(cause.format(name=long[:40], most=NAME_LENGTH))
    check_turns(len(dialogue.turns))
    for text in (dialogue.label, *dialogue.summaries.values()):
        limits.check_text(text)


def read_columns(source: Source, options: Options) -> tuple[Scan, dict[str, str]]:
    """A file's table, and the field that each of its columns fills."""
    if source.suffix in (".srt", ".vtt", ".rttm", ".docx", ".zip"):
        cause = _("is not a table or plain text. Read a transcript or a zip with read_bundle(gather([file]), options).")
        raise source.error(cause)
    if source.suffix not in SUFFIXES:
        cause = _(
            "{suffix} files cannot be imported. Use .csv, .tsv, .xlsx, .json, .jsonl, .txt, .srt, .vtt, .docx or .zip."
        )
        raise source.error(cause.format(suffix=source.suffix))
    chosen = {column_key(column) for column in options.columns.values() if column}
    table = with_usual_columns(scan_table(source, lambda name: is_known(name) or column_key(name) in chosen))
    if len(table.columns) > limits.DIALOGUE_COLUMNS:
        raise source.too_large(limits.too_many_columns(limits.DIALOGUE_COLUMNS))
    return table, map_columns(source, table.columns, options.columns, guess=options.guess)


def dialogue_line(dialogue: Dialogue) -> dict[str, Any]:
    optional = {"language": dialogue.language, "split": dialogue.split, "label": dialogue.label}
    line: dict[str, Any] = {"id": dialogue.id, **{key: value for key, value in optional.items() if value}}
    turns = [_with_extra({"speaker": t["speaker"], "text": t["text"]}, t.get("extra", {})) for t in dialogue.turns]
    line |= {"turns": turns, "summaries": dialogue.summaries}
    if dialogue.selected:
        line["selected"] = dialogue.selected
    return _with_extra(line, dialogue.extra)


def _with_extra(own: dict[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    return own | {f"original_{key}" if key in own else key: value for key, value in extra.items()} if extra else own


def json_lines(lines: Iterable[dict[str, Any]]) -> Iterator[str]:
    return (json.dumps(line, ensure_ascii=False) + "\n" for line in lines)


def json_list(rows: Iterable[object]) -> Iterator[str]:
    """Streams, with a row on each line."""
    yield "["
    for place, row in enumerate(rows):
        yield ("," if place else "") + "\n" + json.dumps(row, ensure_ascii=False)
    yield "\n]\n"


def _checked(source: Source, entries: Spool | list[Entry]) -> Checked:
    systems, has_turns, unknown = set[str](), False, 0
    for dialogue, _size, _rows in entries:
        systems.update(dialogue.summaries)
        has_turns |= bool(dialogue.turns)
        unknown += bool(dialogue.turns and not dialogue.language)
        with _at(source, dialogue.line):
            _check_systems(systems)
    overall = languages.overall_language(_unknown(entry.dialogue for entry in entries), unknown) if unknown else ""

    def batches() -> Iterator[list[Dialogue]]:
        return (with_languages(batch, overall) for batch in in_batches(entries))

    return Checked(source, batches, len(entries), systems, has_turns)


def _check_systems(names: Collection[str]) -> None:
    if len(names) > limits.SYSTEMS:
        cause = _("more than {most} systems are named. Is the right column taken for the system?")
        raise UserError(cause.format(most=numeral(limits.SYSTEMS)))


def _unknown(dialogues: Iterable[Dialogue]) -> Iterator[str]:
    """The text of each that has no language yet."""
    return (" ".join(turn["text"] for turn in d.turns) for d in dialogues if d.turns and not d.language)


def _plain(source: Source, options: Options) -> Spool:
    """One dialogue, named after the file, or several with a line of dashes between them."""
    blocks = _pieces(source, r"(?m)^[ \t]*(?:-{3,}|={3,})[ \t]*$", clean(source.text()))
    if not (blocks := [block for block in blocks if block.strip()]):
        raise source.error(_("is empty."))
    stem, language = clean(PurePath(source.name).stem), languages.language_code(options.language)
    spool = Spool()
    for number, block in enumerate(blocks, 1):
        if len(block) > limits.RECORD:
            raise source.too_large(limits.too_long())
        with _at(source):
            name = f"{stem}-{number}" if len(blocks) > 1 else stem
            check_dialogue(dialogue := Dialogue(name, parse_turns(block), options.split, language))
        spool.put(Entry(dialogue, len(block)), len(block))
    return spool


def _summary_lines(source: Source, options: Options) -> list[Entry]:
    entries = []
    for number, line in enumerate(map(clean, _pieces(source, "\r\n?|\n", source.text().rstrip())), 1):
        dialogue = Dialogue("", [], options.split, summaries={options.system: line} if line else {}, line=number)
        with _at(source, number):
            check_dialogue(dialogue)
        entries.append(Entry(dialogue, len(line)))
    return entries


def _pieces(source: Source, separator: str, text: str) -> list[str]:
    if len(pieces := re.split(separator, text, maxsplit=limits.HELD_ROWS)) > limits.HELD_ROWS:
        raise source.too_large(limits.too_many_rows(limits.HELD_ROWS))
    return pieces


@contextmanager
def _at(source: Source, line: int | None = None) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise source.error(str(error), line) from error


def _from_table(table: Scan, fields: dict[str, str], options: Options) -> Spool:
    source = table.source
    used = set(fields.values())
    summarised = any(name in ("reference", "summaries") or name.startswith(SUMMARY) for name in used)
    if "dialogue" not in used and not ("id" in used and summarised):
        cause = _(
            "no column holds the dialogue. Its columns are: {columns}. "
            "Say which one does (on the command line, --map dialogue=COLUMN)."
        )
        raise source.error(cause.format(columns=", ".join(table.columns)[:300]))
    by_turn = "speaker" in used and not any(column_key(c) in TURN_LISTS for c, f in fields.items() if f == "dialogue")
    if not by_turn:
        fields = {column: name for column, name in fields.items() if name != "speaker"}
    stem = clean(PurePath(source.name).stem) if by_turn and "id" not in used else ""
    spool = Spool()
    for row in table.rows():
        with _at(source, row.line):
            dialogue = _from_row(row, fields, options, stem)
            earlier = spool.get(dialogue.split, dialogue.id)
            size, rows = (earlier.size + row.size, earlier.rows + 1) if earlier else (row.size, 1)
            if NUMBERED in used:
                named = dialogue.summaries.items()
                summaries = {f"system{rows}" if SUMMARY + name == NUMBERED else name: text for name, text in named}
                dialogue = replace(dialogue, summaries=summaries)
            if earlier:
                dialogue = _merge(earlier.dialogue, dialogue, by_turn=by_turn)
                check_turns(len(dialogue.turns))
            if size > limits.RECORD:
                raise UserError(limits.too_long())
            _check_systems(dialogue.summaries)
        spool.put(Entry(dialogue, size, rows), row.size)
    return spool


def _from_row(row: Row, fields: dict[str, str], options: Options, default_id: str) -> Dialogue:
    values = {
        fields[column]: value for column, value in row.cells.items() if column in fields and value not in (None, "")
    }
    extra = {clean(column): storable(value) for column, value in row.cells.items() if column not in fields}

    def text(name: str) -> str:
        if isinstance(values.get(name), list | dict):
            raise UserError(_("{name} must be text, not a list or an object.").format(name=name.removeprefix(SUMMARY)))
        return as_text(values.get(name))

    by_turn = "speaker" in fields.values()
    if by_turn:
        turns = [Turn(speaker=text("speaker"), text=text("dialogue"))]
        if extra:
            turns[0]["extra"], extra = extra, {}
    else:
        turns = read_turns(_decoded(values.get("dialogue")))
    summaries_only = "dialogue" not in fields.values() and text("id")
    if not (by_turn or summaries_only or any(turn["text"] for turn in turns)):
        raise UserError(_("the dialogue is empty.") if "dialogue" in fields.values() else _("this summary has no id."))
    if by_turn and not (text("id") or default_id):
        raise UserError(_("this turn has no dialogue id."))
    if options.split and text("split") not in ("", options.split):
        cause = _('its split is "{own}", but "{asked}" was asked for. Give only one of them.')
        raise UserError(cause.format(own=text("split"), asked=options.split))

    summaries = _named_summaries(_decoded(values.get("summaries", {})))
    summaries |= {name.removeprefix(SUMMARY): text(name) for name in values if name.startswith(SUMMARY)}
    if text("reference"):
        summaries[text("system") or options.system or "reference"] = text("reference")
    else:
        extra |= {column: value for column, value in row.cells.items() if fields.get(column) == "system"}
    summaries = {clean(name): summary for name, summary in summaries.items() if summary}
    if text("selected") and text("selected") not in summaries:
        raise UserError(
            _('"selected" names "{name}", which is not one of its summaries.').format(name=text("selected"))
        )

    dialogue = Dialogue(
        id=text("id") or default_id or digest(spoken(turns))[:12],
        turns=turns,
        split=text("split") or options.split,
        language=languages.language_code(text("language") or options.language),
        label=text("label"),
        summaries=summaries,
        selected=text("selected"),
        extra=extra,
        line=row.line,
    )
    check_dialogue(dialogue)
    return dialogue


def _decoded(value: Any) -> Any:
    """A spreadsheet cell may hold turns or summaries as JSON."""
    if isinstance(value, str) and re.match(r'\[\s*\{\s*"|\{\s*"', value):
        try:
            return read_json(value)
        except ValueError as error:
            raise UserError(_("a cell starts like JSON, but is not valid ({reason}).").format(reason=error)) from error
    return value


def _named_summaries(value: Any) -> dict[str, str]:
    if not isinstance(value, dict) or any(isinstance(text, list | dict) for text in value.values()):
        cause = _('"summaries" must give each system\'s name and text, as in {example}.')
        raise UserError(cause.format(example='{"reference": "..."}'))
    return {name: as_text(text) for name, text in value.items()}


def _merge(first: Dialogue, again: Dialogue, *, by_turn: bool) -> Dialogue:
    """A repeated id brings another turn, or the same dialogue with more summaries."""
    if by_turn:
        first.turns.extend(again.turns)
    elif again.turns and spoken(again.turns) != spoken(first.turns):
        cause = _('the id "{id}" is also on line {line}, with a different dialogue.')
        raise UserError(cause.format(id=first.id, line=first.line))
    for name, text in again.summaries.items():
        if first.summaries.get(name, text) != text:
            cause = _('the id "{id}" is also on line {line}, with a different "{system}" summary.')
            raise UserError(cause.format(id=first.id, line=first.line, system=name))
    # A column such as a score can differ from one system's row to the next.
    own = {f"{key} ({', '.join(again.summaries)})": v for key, v in again.extra.items() if first.extra.get(key, v) != v}
    summaries, extra = {**first.summaries, **again.summaries}, {**again.extra, **first.extra, **own}
    return replace(first, label=first.label or again.label, summaries=summaries, extra=extra)
