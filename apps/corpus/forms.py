from contextlib import suppress
from itertools import islice
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from secondread.errors import UserError
from secondread.formats.columns import NUMBERED, SUMMARY
from secondread.formats.dialogues import NAME_LENGTH, Options
from secondread.formats.languages import NAMES, language_name
from secondread.formats.tables import Row, Scan
from secondread.text import fold

_USES = {
    "": gettext_lazy("Keep, but do not show"),
    "dialogue": gettext_lazy("Dialogue"),
    "id": gettext_lazy("Id"),
    "reference": gettext_lazy("Reference summary"),
    SUMMARY: gettext_lazy("A system’s summary"),
    "label": gettext_lazy("Label or note section"),
    "language": gettext_lazy("Language"),
    "split": gettext_lazy("Split"),
    "speaker": gettext_lazy("Speaker (one row per turn)"),
    "system": gettext_lazy("Name of the summary’s system"),
    "summaries": gettext_lazy("Summaries by system (JSON)"),
    "selected": gettext_lazy("Selected system"),
}
_SAMPLE = 90


def _languages() -> list[tuple[str, str]]:
    return [("", _("Detect")), *sorted(((code, language_name(code)) for code in NAMES), key=lambda pair: fold(pair[1]))]


class ImportForm(forms.Form):
    """Has a choice of use for each column of `table`, which starts at the `guessed` one."""

    corpus = forms.CharField(
        label=gettext_lazy("Corpus"),
        max_length=NAME_LENGTH,
        help_text=gettext_lazy("A new name, or an existing one to add to."),
        widget=forms.TextInput({"list": "corpora", "autocomplete": "off"}),
    )
    split = forms.CharField(
        label=gettext_lazy("Split"),
        max_length=NAME_LENGTH,
        required=False,
        help_text=gettext_lazy("Such as test. Ids may restart in each."),
    )
    language = forms.ChoiceField(
        label=gettext_lazy("Language"),
        choices=_languages,
        required=False,
        help_text=gettext_lazy("Where the file does not say."),
    )
    system = forms.CharField(
        label=gettext_lazy("Summaries by"),
        max_length=NAME_LENGTH,
        required=False,
        help_text=gettext_lazy("A system’s name, if they are not the reference."),
    )

    def __init__(self, data: Any, *, table: Scan | None, guessed: dict[str, str], corpus: str) -> None:
        self._table = table
        self._names = {column: f"column-{place}" for place, column in enumerate(table.columns if table else ())}
        self._guessed = guessed
        defaults = {self._names[column]: guessed.get(column, "") for column in self._names}
        super().__init__(data or {"corpus": corpus, **defaults})
        for column in self._names:
            own = guessed[column] if guessed.get(column, "").startswith(SUMMARY) else SUMMARY + column
            named = _("Summary by “{system}”").format(system=own.removeprefix(SUMMARY))
            label = _("Numbered systems’ summaries") if own == NUMBERED else named
            choices = [(own, label) if use == SUMMARY else (use, title) for use, title in _USES.items()]
            self.fields[self._names[column]] = forms.ChoiceField(choices=choices, required=False, label=column)

    def columns(self) -> list[tuple[forms.BoundField, str]]:
        """Each column's choice, with the start of its first value."""
        rows: list[Row] = []
        with suppress(UserError):  # The form shows the file's faults.
            rows.extend(islice(self._table.rows() if self._table else (), 20))
        return [
            (self[self._names[column]], next((str(r.cells[column])[:_SAMPLE] for r in rows if r.cells.get(column)), ""))
            for column in self._names
        ]

    def clean(self) -> None:
        uses = [use for use in self._uses().values() if use]
        if self._uses() != self._guesses() and (twice := next((use for use in uses if uses.count(use) > 1), None)):
            raise forms.ValidationError(_("Only one column can be “{use}”.").format(use=_USES.get(twice, twice)))

    def options(self) -> Options:
        values = {name: self.cleaned_data[name] for name in ("split", "language", "system")}
        if self._uses() == self._guesses():
            return Options(**values)  # Each of several files then goes by its own column names.
        return Options(**values, columns={use: column for column, use in self._uses().items() if use}, guess=False)

    def _uses(self) -> dict[str, str]:
        return {column: self.cleaned_data.get(self._names[column], "") for column in self._names}

    def _guesses(self) -> dict[str, str]:
        return {column: self._guessed.get(column, "") for column in self._names}
