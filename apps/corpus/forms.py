from typing import Any

from django import forms

from secondread.formats.columns import NUMBERED, SUMMARY
from secondread.formats.dialogues import NAME_LENGTH, Options
from secondread.formats.languages import NAMES
from secondread.formats.tables import Table

_USES = {
    "": "Keep, but do not show",
    "dialogue": "Dialogue",
    "id": "Id",
    "reference": "Reference summary",
    SUMMARY: "A system’s summary",
    "label": "Label or note section",
    "language": "Language",
    "split": "Split",
    "speaker": "Speaker (one row per turn)",
    "system": "Name of the summary’s system",
    "summaries": "Summaries by system (JSON)",
    "selected": "Selected system",
}
_SAMPLE = 90


class ImportForm(forms.Form):
    """Has a choice of use for each column of `table`, which starts at the `guessed` one."""

    corpus = forms.CharField(
        max_length=NAME_LENGTH,
        help_text="A new name, or an existing one to add to.",
        widget=forms.TextInput({"list": "corpora", "autocomplete": "off"}),
    )
    split = forms.CharField(max_length=NAME_LENGTH, required=False, help_text="Such as test. Ids may restart in each.")
    language = forms.ChoiceField(
        choices=[("", "Detect"), *sorted(NAMES.items(), key=lambda pair: pair[1])],
        required=False,
        help_text="Where the file does not say.",
    )
    system = forms.CharField(
        label="Summaries by",
        max_length=NAME_LENGTH,
        required=False,
        help_text="A system’s name, if they are not the reference.",
    )

    def __init__(self, data: Any, *, table: Table | None, guessed: dict[str, str], corpus: str) -> None:
        self._table = table or Table([], [])
        self._guessed = guessed
        defaults = {self._name(column): guessed.get(column, "") for column in self._table.columns}
        super().__init__(data or {"corpus": corpus, **defaults})
        for column in self._table.columns:
            own = guessed[column] if guessed.get(column, "").startswith(SUMMARY) else SUMMARY + column
            label = "Numbered systems’ summaries" if own == NUMBERED else f"Summary by “{own.removeprefix(SUMMARY)}”"
            choices = [(own, label) if use == SUMMARY else (use, title) for use, title in _USES.items()]
            self.fields[self._name(column)] = forms.ChoiceField(choices=choices, required=False, label=column)

    def columns(self) -> list[tuple[forms.BoundField, str]]:
        """Each column's choice, with the start of its first value."""
        rows = self._table.rows[:20]
        return [
            (self[self._name(column)], next((str(r.cells[column])[:_SAMPLE] for r in rows if r.cells.get(column)), ""))
            for column in self._table.columns
        ]

    def clean(self) -> None:
        uses = [use for use in self._uses().values() if use]
        if self._uses() != self._guesses() and (twice := next((use for use in uses if uses.count(use) > 1), None)):
            raise forms.ValidationError(f"Only one column can be “{_USES.get(twice, twice)}”.")

    def options(self) -> Options:
        values = {name: self.cleaned_data[name] for name in ("split", "language", "system")}
        if self._uses() == self._guesses():
            return Options(**values)  # Each of several files then goes by its own column names.
        return Options(**values, columns={use: column for column, use in self._uses().items() if use}, guess=False)

    def _uses(self) -> dict[str, str]:
        return {column: self.cleaned_data.get(self._name(column), "") for column in self._table.columns}

    def _guesses(self) -> dict[str, str]:
        return {column: self._guessed.get(column, "") for column in self._table.columns}

    def _name(self, column: str) -> str:
        return f"column-{self._table.columns.index(column)}"
