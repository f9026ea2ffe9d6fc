"""The forms for a study's people, and for ratings given elsewhere."""

import re
from typing import Any

from django import forms
from django.contrib.auth.models import User

from apps.annotation import crowd, people
from apps.annotation.models import Protocol, Rater
from apps.core.commands import names
from apps.core.web import FilesField, Form
from apps.corpus.models import Corpus
from secondread.agreement.coefficients import LEVELS
from secondread.agreement.planning import Plan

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
        choices=[
            (Rater.Role.ANNOTATOR, "Annotator: rates blind"),
            (Rater.Role.ADJUDICATOR, "Adjudicator: settles disputes"),
            (Rater.Role.ANALYST, "Analyst: reads results"),
        ]
    )


class AccountForm(Form):
    user = forms.ModelChoiceField(User.objects.none(), label="Account", empty_label=None)
    part = forms.ChoiceField(label="Role", choices=[(role.value, role.label) for role in people.ACCOUNT_ROLES])

    def __init__(self, data: Any, *, besides: int | None) -> None:
        super().__init__(data)
        self.accounts = User.objects.filter(is_active=True, is_superuser=False).exclude(id=besides or 0)
        self.fields["user"].queryset = self.accounts  # type: ignore[attr-defined]


class OpenLinkForm(Form):
    code = forms.CharField(
        label="Completion code", required=False, help_text="The one that your platform expects. Empty for a random one."
    )
    participants = forms.IntegerField(label="Most participants", min_value=1, initial=crowd.DEFAULT_PARTICIPANTS)


class RatingsForm(Form):
    file = FilesField(
        label="Files",
        help_text="A sheet (CSV or xlsx), a Label Studio export, or a zip of Potato’s task or output folder.",
    )
    name = forms.CharField(label="Name of the study", max_length=200)
    corpus = forms.ModelChoiceField(
        Corpus.objects.all(),
        label="Texts",
        required=False,
        empty_label="None",
        help_text="A corpus whose ids are the items’. A model judge needs it.",
    )
    protocol = forms.ChoiceField(choices=[("", "As the values suggest"), *Protocol.choices], required=False)
    level = forms.ChoiceField(
        label="Level of α", choices=[("", "As the values suggest"), *zip(LEVELS, LEVELS, strict=True)], required=False
    )
    scale = forms.CharField(required=False, help_text="Every possible value, in order, as in poor, fair, good.")
    systems = forms.CharField(required=False, help_text="Where the file has only positions, such as A and B.")
    random_sample = forms.BooleanField(label="The items are a random sample of the corpus", required=False)

    def options(self) -> dict[str, Any]:
        data = self.cleaned_data
        return {key: data[key] for key in ("name", "protocol", "random_sample")} | {
            "corpus": data["corpus"].name if data["corpus"] else "",
            "level": data["level"] or None,
            "scale": names(data["scale"]),
            "systems": names(data["systems"]),
        }


class PlanForm(Form):
    """A field for each of a `Plan`'s settings."""

    outcome = forms.ChoiceField(
        label="What to detect",
        choices=[("pairwise", "A preference rate"), ("likert", "A difference in mean score")],
        widget=forms.RadioSelect,
    )
    LABELS = {"preference": "Preference rate", "ties": "Share of ties", "difference": "Mean difference"}
    LABELS |= {"sd": "Standard deviation", "correlation": "Correlation between raters", "alpha": "Significance level"}
    EXAMPLE = {"outcome": "pairwise", "preference": 0.6, "difference": 0.3, "raters_per_item": 3}

    def __init__(self, data: Any) -> None:
        defaults = {name: field.default for name, field in Plan.model_fields.items()}
        super().__init__(defaults | self.EXAMPLE | data)
        for name, field in Plan.model_fields.items():
            kind = forms.IntegerField if field.annotation is int else forms.FloatField
            self.fields[name] = kind(label=self.LABELS.get(name), help_text=field.description or "", required=False)

    def settings(self) -> dict[str, Any]:
        unused = ("outcome", "difference" if self.cleaned_data["outcome"] == "pairwise" else "preference")
        return {key: value for key, value in self.cleaned_data.items() if key not in unused and value is not None}
