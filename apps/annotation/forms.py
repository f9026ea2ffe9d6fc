"""The forms for a study's people, and for ratings given elsewhere."""

import re
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from apps.annotation import crowd, people
from apps.annotation.models import RATING_PROTOCOLS, Rater
from apps.core.commands import names
from apps.core.web import FilesField, Form
from apps.corpus import queries
from secondread.agreement.coefficients import LEVELS
from secondread.agreement.planning import Plan

_DAYS = [
    (7, gettext_lazy("a week")),
    (people.DEFAULT_DAYS, gettext_lazy("30 days")),
    (90, gettext_lazy("90 days")),
    (0, pgettext_lazy("expiry", "never")),
]
_LEVELS = {
    "nominal": pgettext_lazy("level of alpha", "nominal"),
    "ordinal": pgettext_lazy("level of alpha", "ordinal"),
    "interval": pgettext_lazy("level of alpha", "interval"),
    "ratio": pgettext_lazy("level of alpha", "ratio"),
}


class LinksForm(Form):
    count = forms.IntegerField(
        label=gettext_lazy("Number of links"), min_value=0, max_value=people.MOST_LINKS, initial=1
    )
    days = forms.TypedChoiceField(
        label=gettext_lazy("Links expire after"), choices=_DAYS, coerce=int, initial=people.DEFAULT_DAYS
    )
    names = forms.CharField(
        label=gettext_lazy("Names"),
        required=False,
        help_text=gettext_lazy("Optional, with commas between. Otherwise they are numbered."),
    )

    def clean_names(self) -> list[str]:
        return [name for name in map(str.strip, re.split("[,;]", self.cleaned_data["names"])) if name]

    def links(self) -> dict[str, Any]:
        return {field: self.cleaned_data[field] for field in ("count", "days", "names")}


def _say_reviewer(field: Any) -> None:
    label = gettext_lazy("Reviewer")
    field.choices = [(role, label if role == Rater.Role.ANNOTATOR else own) for role, own in field.choices]


class InviteForm(LinksForm):
    role = forms.ChoiceField(
        label=gettext_lazy("Role"),
        choices=[
            (Rater.Role.ANNOTATOR, gettext_lazy("Annotator: rates blind")),
            (Rater.Role.ADJUDICATOR, gettext_lazy("Adjudicator: settles disputes")),
            (Rater.Role.ANALYST, gettext_lazy("Analyst: reads results")),
        ],
    )

    def __init__(self, data: Any, *, audit: bool) -> None:
        super().__init__(data)
        if audit:
            _say_reviewer(self.fields["role"])


class AccountForm(Form):
    user = forms.ModelChoiceField(User.objects.none(), label=gettext_lazy("Account"), empty_label=None)
    part = forms.ChoiceField(
        label=gettext_lazy("Role"), choices=[(role.value, role.label) for role in people.ACCOUNT_ROLES]
    )

    def __init__(self, data: Any, *, besides: int | None, audit: bool) -> None:
        super().__init__(data)
        if audit:
            _say_reviewer(self.fields["part"])
        self.accounts = User.objects.filter(is_active=True, is_superuser=False).exclude(id=besides or 0)
        self.fields["user"].queryset = self.accounts  # type: ignore[attr-defined]


class OpenLinkForm(Form):
    code = forms.CharField(
        label=gettext_lazy("Completion code"),
        required=False,
        help_text=gettext_lazy("The one that your platform expects. Empty for a random one."),
    )
    participants = forms.IntegerField(
        label=gettext_lazy("Most participants"), min_value=1, initial=crowd.DEFAULT_PARTICIPANTS
    )


class RatingsForm(Form):
    file = FilesField(
        label=gettext_lazy("Files"),
        help_text=gettext_lazy(
            "A sheet (CSV or xlsx), a Label Studio export, or a zip of Potato’s task or output folder."
        ),
    )
    name = forms.CharField(label=gettext_lazy("Name of the study"), max_length=200)
    corpus = forms.ModelChoiceField(
        queries.of_kind(),
        label=gettext_lazy("Texts"),
        required=False,
        empty_label=pgettext_lazy("masculine", "None"),
        help_text=gettext_lazy("A corpus whose ids are the items’. A model judge needs it."),
    )
    protocol = forms.ChoiceField(
        label=gettext_lazy("Protocol"),
        choices=[("", gettext_lazy("As the values suggest")), *((p.value, p.label) for p in RATING_PROTOCOLS)],
        required=False,
    )
    level = forms.ChoiceField(
        label=gettext_lazy("Level of α"),
        choices=[("", gettext_lazy("As the values suggest")), *((level, _LEVELS[level]) for level in LEVELS)],
        required=False,
    )
    scale = forms.CharField(
        label=gettext_lazy("Scale"),
        required=False,
        help_text=gettext_lazy("Every possible value, in order, as in poor, fair, good."),
    )
    systems = forms.CharField(
        label=gettext_lazy("Systems"),
        required=False,
        help_text=gettext_lazy("Where the file has only positions, such as A and B."),
    )
    random_sample = forms.BooleanField(
        label=gettext_lazy("The items are a random sample of the corpus"), required=False
    )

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
        label=gettext_lazy("What to detect"),
        choices=[
            ("pairwise", gettext_lazy("A preference rate")),
            ("likert", gettext_lazy("A difference in mean score")),
        ],
        widget=forms.RadioSelect,
    )
    LABELS = {
        "preference": gettext_lazy("Preference rate"),
        "ties": gettext_lazy("Share of ties"),
        "difference": gettext_lazy("Mean difference"),
        "raters_per_item": gettext_lazy("Raters per item"),
        "systems": gettext_lazy("Systems"),
        "power": gettext_lazy("Power"),
        "sd": gettext_lazy("Standard deviation"),
        "correlation": gettext_lazy("Correlation between raters"),
        "alpha": gettext_lazy("Significance level"),
    }
    EXAMPLE = {"outcome": "pairwise", "preference": 0.6, "difference": 0.3, "raters_per_item": 3}

    def __init__(self, data: Any) -> None:
        defaults = {name: field.default for name, field in Plan.model_fields.items()}
        super().__init__(defaults | self.EXAMPLE | data)
        for name, field in Plan.model_fields.items():
            kind = forms.IntegerField if field.annotation is int else forms.FloatField
            self.fields[name] = kind(label=self.LABELS[name], help_text=_(field.description or ""), required=False)

    def settings(self) -> dict[str, Any]:
        unused = ("outcome", "difference" if self.cleaned_data["outcome"] == "pairwise" else "preference")
        return {key: value for key, value in self.cleaned_data.items() if key not in unused and value is not None}
