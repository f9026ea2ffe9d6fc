"""Label Studio's JSON, JSON-MIN and CSV exports."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from secondread.agreement.ratings import Kind
from secondread.formats.json_records import read_json
from secondread.formats.ratings.answers import SEVERAL, UNRATED, Answers, Visit, details, laid_out
from secondread.formats.ratings.entries import Entries, listed
from secondread.formats.ratings.sheets import named_fields
from secondread.formats.ratings.spellings import is_text, name_key
from secondread.formats.source import Source
from secondread.formats.tables import Row, Table, as_text
from secondread.language import gettext as _
from secondread.language import ngettext
from secondread.text import digest

_TOOL = "Label Studio"
_KINDS = {"rating": Kind.SCALE, "number": Kind.SCALE, "selected": Kind.PREFERENCE, "choices": Kind.CATEGORY}
_OWN = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history"}


def wrote(columns: Sequence[str]) -> bool:
    return _is_full(columns) or {"annotator", "annotation_id", "lead_time"} <= {*columns}


def read(files: Sequence[tuple[Source, Table]]) -> Entries:
    answers = Answers([source for source, _ in files], _TOOL)
    items = _Items()
    for source, table in files:
        with laid_out(source, _TOOL):
            if _is_full(table.columns):
                _full(source, table, items, answers)
            else:
                _flat(source, table, answers)
    return answers.entries()


class _Items:
    """Teams often give each rater a project of their own, so that one item has another task id in each export."""

    def __init__(self) -> None:
        self._names: dict[tuple[str, int], str] = {}
        self._ids: Counter[str] = Counter()

    def of(self, tasks: list[dict[str, Any]]) -> Iterator[str]:
        """The item of each task in one export. Within it, tasks with the same data stay apart."""
        copies: Counter[str] = Counter()
        for task in tasks:
            name, content = as_text(task["id"]), digest(task["data"])
            copies[content] += 1
            key = content, copies[content]
            if key not in self._names:
                self._ids[name] += 1
                self._names[key] = name if self._ids[name] == 1 else f"{name} ({self._ids[name]})"
            yield self._names[key]


def _is_full(columns: Sequence[str]) -> bool:
    return "data" in columns and ("annotations" in columns or "completions" in columns)


def _full(source: Source, table: Table, items: _Items, answers: Answers) -> None:
    cancelled = predictions = 0
    tasks = [row.cells for row in table.rows]
    for task, item in zip(tasks, items.of(tasks), strict=True):
        known, place = details(task["data"]), _task(task["id"])
        predictions += len(task.get("predictions") or ())
        for annotation in task.get("annotations") or task.get("completions") or ():
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                cancelled += 1
                continue
            who = annotation.get("completed_by")
            rater = as_text(who.get("email") or who.get("id") if isinstance(who, dict) else who)
            controls = defaultdict(list)
            for result in annotation.get("result") or ():
                if "from_name" in result:  # A relation between two regions has no control.
                    controls[as_text(result["from_name"])].append(result["value"])
            for question, values in controls.items():
                _add(answers, Visit(source, place, item, rater, known), question, values)
    note = ngettext(
        "Left out {n} skipped annotation in {file}.", "Left out {n} skipped annotations in {file}.", cancelled
    )
    answers.skipped(cancelled, note, file=source.name)
    note = ngettext(
        "Left out {n} model prediction in {file}.", "Left out {n} model predictions in {file}.", predictions
    )
    answers.skipped(predictions, note, file=source.name)


def _flat(source: Source, table: Table, answers: Answers) -> None:
    """A row per annotation, in which the answers lie among the task's data."""
    rows = [row for row in table.rows if as_text(row.cells.get("annotation_id"))]
    about = named_fields(table.columns, rated=True).values()
    cells = {name: [_decoded(row.cells.get(name)) for row in rows] for name in table.columns if name not in _OWN}
    typed = [name for name, column in cells.items() if any(map(_is_result, column))]
    plain = [name for name in cells if name not in typed and _may_be_choices(cells[name])]
    chosen = [name for name in plain if _differs_by_rater(rows, cells[name])]
    for place, row in enumerate(rows):
        task = as_text(row.cells["id"])
        known = details({name: cell for name, cell in row.cells.items() if name not in (*typed, *chosen)})
        visit = Visit(source, _task(task), task, as_text(row.cells["annotator"]), known)
        for name in (*typed, *chosen):
            if cell := cells[name][place]:
                values = cell if isinstance(cell, list) else [cell]
                _add(answers, visit, name, [v if isinstance(v, dict) else {"choices": [v]} for v in values])
    if unsure := [name for name in plain if name not in chosen and name not in about]:
        answers.note(
            _(
                "Columns left out of {file}, as this form does not tell them from a task's data: {columns}. If any is "
                "a question, export as JSON."
            ).format(file=source.name, columns=listed(unsure))
        )


def _task(number: object) -> str:
    return _("task {number}").format(number=number)


def _decoded(cell: Any) -> Any:
    if isinstance(cell, str) and cell.startswith(('[{"', '{"')):
        try:
            return read_json(cell)
        except ValueError:
            return cell
    return cell


def _is_result(cell: Any) -> bool:
    first = cell[0] if isinstance(cell, list) and cell else cell
    return isinstance(first, dict) and len(first) == 1 and first.keys() <= _KINDS.keys()


def _may_be_choices(column: list[Any]) -> bool:
    """Choices recur, unlike the words in a text box."""
    filled = [cell for cell in column if cell]
    if not filled or not all(isinstance(cell, str) and not is_text(cell) for cell in filled):
        return False
    return len({*filled}) <= max(2, len(filled) / 2)


def _differs_by_rater(rows: list[Row], column: list[Any]) -> bool:
    tasks = [as_text(row.cells["id"]) for row in rows]
    return len({*zip(tasks, (name_key(cell or "") for cell in column), strict=True)}) > len({*tasks})


def _add(answers: Answers, visit: Visit, question: str, values: list[dict[str, Any]]) -> None:
    # The answer about a region also holds that region's place.
    if not all(map(_is_result, values)):
        answers.leave_out(question, UNRATED)
        return
    [(key, value)] = values[0].items()
    given = value if key == "choices" else [value]
    if len(values) > 1 or len(given) > 1:
        answers.leave_out(question, SEVERAL)
    # A second click on a side leaves "none", which is no answer and not a tie.
    elif given and given[0] is not None and (key, value) != ("selected", "none"):
        answers.add(visit, question, given[0], _KINDS[key])
