"""The several forms in which Potato saves answers, read into one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from secondread.formats.ratings.answers import UNRATED, Answers, Visit, laid_out
from secondread.formats.ratings.potato.task import Task, Tasks, path_of
from secondread.formats.ratings.sheets import named_fields
from secondread.formats.ratings.spellings import is_missing
from secondread.formats.source import Source
from secondread.formats.tables import Row, Table, as_text
from secondread.language import gettext as _
from secondread.language import gettext_noop, ngettext

STATE = "user_state.json"
_LABELS = "instance_id_to_label_to_value"
_NO_ORDER = gettext_noop(
    "Potato may have shuffled the sides, and this file lacks the order shown. Give Potato's task folder or a zip of "
    "it, or each rater's user_state.json."
)
_DEALT = gettext_noop(
    "Potato 1 deals the texts out to the sides afresh at each start (list_as_text has randomization: value), and "
    "keeps no order. Make a sheet with the columns item, rater, shown_a, shown_b and value."
)
_MAYBE_DEALT = gettext_noop(
    "Potato 1 may have shuffled the texts. Give the task folder or a zip of it, with its .yaml file."
)
_TOO_MANY = gettext_noop("the item has more than two summaries, of which Potato showed two at random.")


@dataclass(frozen=True)
class Saved:
    visit: Visit
    labels: dict[str, dict[str, str]]
    """Scheme, then the name of a control on the page, then what that control sent."""
    task: Task


def wrote(columns: Sequence[str]) -> bool:
    if _LABELS in columns or "label_annotations" in columns:
        return True
    if {"instance_id", "displayed_text"} <= {*columns} and any(":::" in name for name in columns):
        return True
    answered = any(name == "labels" or "." in name for name in columns) and "value" not in named_fields(columns)
    return answered and {"instance_id", "user_id"} <= {*columns}


def read_saved(files: Sequence[tuple[Source, Table]], tasks: Tasks, answers: Answers) -> list[Saved]:
    own: list[Saved] = []
    exported: list[Saved] = []
    nameless = []
    for source, table in files:
        task = tasks.of(source)
        with laid_out(source, "Potato"):
            if _LABELS in table.columns:
                own += [saved for row in table.rows for saved in _state(source, row.cells, task, answers)]
            elif "instance_id" in table.columns:
                exported += [_row(source, row, "", task, answers) for row in table.rows]
            elif (rater := path_of(source).parent.name) not in ("", "..") and not rater.lower().endswith(".zip"):
                own += [_row(source, row, rater, task, answers) for row in table.rows]
            else:
                nameless.append(source)
    if nameless and not exported:
        raise nameless[0].error(
            _(
                "does not say who the rater is: Potato 1 keeps that in the name of the file's folder. Give the whole "
                "output folder or a zip of it, or the annotated_instances file at its top, which has every rater."
            )
        )
    # An export is a copy of the raters' own files, and may be older.
    raters = {saved.visit.rater for saved in own}
    found = own + [saved for saved in exported if saved.visit.rater not in raters]
    kept = [saved for saved in found if not _is_aside(saved)]
    aside = len(found) - len(kept)
    note = ngettext(
        "Left out {n} answered page of Potato's surveys and checks.",
        "Left out {n} answered pages of Potato's surveys and checks.",
        aside,
    )
    answers.skipped(aside, note)
    return kept


def _is_aside(saved: Saved) -> bool:
    """Version 1 files its survey pages, tests and screening questions among the items."""
    item = saved.visit.item
    return item in saved.task.checks or item.endswith(".html") or item.startswith("prestudy") or "_testing_" in item


def _state(source: Source, state: dict[str, Any], task: Task, answers: Answers) -> Iterator[Saved]:
    rater, model = as_text(state["user_id"]), _is_model(state.get("origin"))
    if any((state.get("instance_id_to_span_to_value") or {}).values()):
        answers.leave_out("spans", UNRATED)
    for key, stored in state[_LABELS].items():
        labels: dict[str, dict[str, Any]] = defaultdict(dict)
        for label, value in stored:
            labels[label["schema"]][label["name"]] = value
        orders = (state.get("instance_id_to_presentation_order") or {}).get(key, {})
        # Summaries are listed by their places in the data, and other options by name. Each scheme that shuffles
        # does so again to the one list on the page, so the order shown is that of all the shuffles in turn.
        shuffles = [
            order
            for scheme, order in orders.items()
            if all(isinstance(place, int) for place in order) and (not task.config or task.config.shows(scheme))
        ]
        item = as_text(key)
        visit = Visit(source, _("item {item}").format(item=item), item, rater, task.items.get(item, {}), model)
        unknown = _TOO_MANY if any(sorted(order) != [0, 1] for order in shuffles) else ""
        yield _saved(replace(visit, swapped=shuffles.count([1, 0]) % 2 == 1, unknown_order=unknown), labels, task)


def _row(source: Source, row: Row, rater: str, task: Task, answers: Answers) -> Saved:
    cells, config = row.cells, task.config
    if "displayed_text" in cells or "label_annotations" in cells:
        # Only texts that the data gives by name can be shuffled, and these are shown under a legend.
        unknown = _MAYBE_DEALT if not config and "<legend>" in as_text(cells.get("displayed_text")) else ""
        unknown = _DEALT if config and config.shuffles_texts else unknown
    else:
        unknown = "" if config and config.schemes and not config.shuffles_sides else _NO_ORDER
    labels = cells.get("label_annotations", cells.get("labels"))
    if not isinstance(labels, dict):
        labels = _unflattened(cells, task)
    if cells.get("span_annotations") or cells.get("spans") or "span_annotation" in labels:
        answers.leave_out("spans", UNRATED)
        labels.pop("span_annotation", None)
    item = as_text(cells["id"] if rater else cells["instance_id"])
    rater = rater or as_text(cells.get("user_id", cells.get("user")))
    model = _is_model(cells.get("annotator_origin"))
    visit = Visit(source, row.line, item, rater, task.items.get(item, {}), model, unknown_order=unknown)
    return _saved(visit, labels, task)


def _unflattened(cells: dict[str, Any], task: Task) -> dict[str, dict[str, Any]]:
    """Version 1 names a column scheme:::label, and version 2 scheme.label, where either part may hold a dot."""
    labels: dict[str, dict[str, Any]] = defaultdict(dict)
    for column, cell in cells.items():
        scheme, _mark, label = column.partition(":::" if "displayed_text" in cells else ".")
        if "displayed_text" not in cells:
            known = [name for name in (task.config.schemes if task.config else ()) if column.startswith(f"{name}.")]
            chosen = [column.removesuffix(f".{cell}")] if column.endswith(f".{cell}") else []
            if names := known or chosen:
                scheme = max(names, key=len)
                label = column[len(scheme) + 1 :]
        if label == "_spans":
            scheme = "span_annotation"
        # R fills the gaps with NA, which may also be a label.
        empty = cell == "[]" or (is_missing(as_text(cell)) and cell != label)
        if label and not empty and not label.startswith("_room"):
            labels[scheme][label] = cell
    return labels


def _saved(visit: Visit, labels: dict[str, dict[str, Any]], task: Task) -> Saved:
    """Leaves out the controls that were cleared again."""
    texts = {
        as_text(scheme): {as_text(label): as_text(v) for label, v in sent.items() if v is not False and as_text(v)}
        for scheme, sent in labels.items()
    }
    return Saved(visit, texts, task)


def _is_model(origin: Any) -> bool:
    return bool(origin) and (origin.get("kind") if isinstance(origin, dict) else origin) != "human"
