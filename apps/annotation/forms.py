import re
from typing import Any

from django import forms
from django.contrib.auth.models import User

from apps.annotation import people, studies
from apps.annotation.models import Rater
from apps.annotation.protocols import CRITERIA
from apps.core.web import Form
from apps.corpus import queries
from apps.corpus.models import Corpus

_DAYS = [(7, "a week"), (people.DEFAULT_DAYS, "30 days"), (90, "90 days"), (0, "never")]


class LinksForm(Form):
    count = forms.IntegerField(label="Number of links", min_value=0, max_value=people.MOST_LINKS, initial=1)
    days = forms.TypedChoiceField(label="Links expire after", choices=_DAYS, coerce=int, initial=people.DEFAULT_DAYS)
    names = forms.CharField(
        required=False,
        help_text="Optional, with commas between. Otherwise they are Rater 1, Rater 2 and so on.",
    )

    def clean_names(self) -> list[str]:
        return [name for name in map(str.strip, re.split("[,;]", self.cleaned_data["names"])) if name]

    def links(self) -> dict[str, Any]:
        return {field: self.cleaned_data[field] for field in ("count", "days", "names")}


class InviteForm(LinksForm):
    role = forms.ChoiceField(
        choices=[(Rater.Role.ANNOTATOR, "Annotator: rates blind"), (Rater.Role.ANALYST, "Analyst: reads results")]
    )


class AccountForm(Form):
    user = forms.ModelChoiceField(User.objects.none(), label="Account", empty_label=None)
    part = forms.ChoiceField(label="Role", choices=[(role.value, role.label) for role in people.ACCOUNT_ROLES])

    def __init__(self, data: Any, *, besides: int | None) -> None:
        super().__init__(data)
        self.accounts = User.objects.filter(is_active=True, is_superuser=False).exclude(id=besides or 0)
        self.fields["user"].queryset = self.accounts  # type: ignore[attr-defined]


class StudyForm(LinksForm):
    name = forms.CharField(max_length=200, help_text="Annotators do not see it.")
    corpus = forms.ModelChoiceField(Corpus.objects.all(), empty_label=None)
    protocol = forms.ChoiceField(
        choices=[("pairwise", "Pairwise: pick the better of two"), ("likert", "Likert: score each from 1 to 5")],
        initial="pairwise",
        widget=forms.RadioSelect,
    )
    systems = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        help_text="Two for pairwise. The study takes the dialogues that have a summary from each.",
        error_messages={"required": "Choose the systems to rate."},
    )
    split = forms.ChoiceField(required=False)
    tie = forms.BooleanField(label="Allow a tie", required=False, initial=True)
    criteria = forms.MultipleChoiceField(
        choices=[(name, name.capitalize()) for name in CRITERIA],
        initial=list(CRITERIA),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    raters_per_item = forms.IntegerField(
        label="Ratings per item", min_value=1, max_value=studies.MOST_RATERS_PER_ITEM, initial=4
    )
    instructions = forms.CharField(
        required=False, widget=forms.Textarea({"rows": 2}), help_text="Optional. Shown to annotators."
    )

    def __init__(self, data: Any, *, corpus: Corpus, systems: list[str]) -> None:
        super().__init__(data, initial={"corpus": corpus, "systems": systems, "count": 4})
        self.systems_found = list(queries.systems(corpus))
        self.splits = queries.splits(corpus)
        self.offer("systems", [(s.name, f"{s.name} ({s.size:,})") for s in self.systems_found])  # type: ignore[attr-defined]
        self.offer("split", [("", "All"), *zip(self.splits, self.splits, strict=True)])

    def clean(self) -> None:
        if self.cleaned_data.get("protocol") == "likert" and not self.cleaned_data.get("criteria"):
            self.add_error("criteria", "Choose at least one.")

    def study(self) -> dict[str, Any]:
        return {field: value for field, value in self.cleaned_data.items() if field not in self.links()}
