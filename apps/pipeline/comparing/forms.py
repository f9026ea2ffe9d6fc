from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.core.web import Form
from apps.corpus import queries
from apps.corpus.models import Corpus
from apps.pipeline.comparing.scope import Scope, selection_runs
from secondread.records import is_reference


class ChoiceForm(Form):
    split = forms.ChoiceField(label=gettext_lazy("Split"), required=False)
    run = forms.TypedChoiceField(label=gettext_lazy("Selection run"), required=False, coerce=int, empty_value=None)
    systems = forms.MultipleChoiceField(
        label=gettext_lazy("Systems"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=gettext_lazy("Tick some to put them in one table, on the dialogues that they share."),
    )

    def __init__(self, *args: Any, corpus: Corpus) -> None:
        super().__init__(*args)
        self._corpus, splits = corpus, queries.splits(corpus)
        runs = [(str(run.id), f"{run} · {run.system}") for run in selection_runs(corpus).select_related("system")]
        names = [system.name for system in corpus.systems.all() if not is_reference(system.name)]
        self.offer("split", [("", _("All splits")), *zip(splits, splits, strict=True)])
        self.offer("run", [("", _("The latest")), *runs])
        self.offer("systems", zip(names, names, strict=True))
        self.shown = {"split": bool(splits), "run": len(runs) > 1, "systems": len(names) > 1}

    def scope(self) -> Scope:
        """A choice that is not on offer is left out, and its field says so."""
        self.is_valid()
        return Scope(self._corpus, **self.cleaned_data)
