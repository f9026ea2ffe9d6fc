"""The forms that make and change a study's definition. Each gives plain settings, which `Definition` checks."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from django import forms
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext, pgettext_lazy

from apps.annotation import wording
from apps.annotation.definition import MOST_RATERS_PER_ITEM, question_setting
from apps.annotation.forms import LinksForm
from apps.annotation.models import Question
from apps.annotation.protocols import CRITERION_NAMES, SIDES
from apps.core.web import FilesField, Form
from apps.corpus import queries
from apps.corpus.models import Corpus
from secondread.agreement.ratings import Kind
from secondread.language import numeral
from secondread.review.template import BUILT_IN, Template, built_in

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


def _text(label: "StrOrPromise", help_text: "StrOrPromise", *, required: bool = False) -> forms.CharField:
    return forms.CharField(label=label, required=required, widget=forms.Textarea({"rows": 2}), help_text=help_text)


def _count(label: "StrOrPromise", help_text: "StrOrPromise") -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=0, required=False, help_text=help_text)


class GeneralForm(Form):
    split = forms.ChoiceField(label=gettext_lazy("Split"), required=False)
    sample = _count(gettext_lazy("Random sample"), gettext_lazy("Of so many dialogues. Empty for all."))
    seed = _count(gettext_lazy("Seed"), gettext_lazy("The same seed draws the same sample."))
    instructions = _text(
        gettext_lazy("Instructions"), gettext_lazy("Shown before the first item, and beside every one.")
    )
    consent = _text(
        gettext_lazy("Consent"), gettext_lazy("If there is a text here, people must agree to it before they start.")
    )

    def __init__(self, data: Any, *, corpus: Corpus, initial: Mapping[str, Any] = {}) -> None:
        super().__init__(data, initial={**initial, "sample": initial.get("sample") or None})
        if corpus.kind != Corpus.Kind.DIALOGUES:
            self.fields["sample"].help_text = _("Of so many abstracts. Empty for all.")
        self.splits = queries.splits(corpus)
        self.offer("split", [("", pgettext("splits", "All")), *zip(self.splits, self.splits, strict=True)])

    def settings(self) -> dict[str, Any]:
        return self.cleaned_data | {"sample": self.cleaned_data["sample"] or 0}


class PhaseForm(Form):
    protocol = forms.ChoiceField(
        label=gettext_lazy("Protocol"),
        choices=[
            ("pairwise", gettext_lazy("Pairwise: the better of two")),
            ("likert", gettext_lazy("Likert: score each")),
            ("ranking", gettext_lazy("Ranking: order them all")),
            ("best", gettext_lazy("Best of k: pick the best")),
            ("review", gettext_lazy("Expert review: correct and sign")),
        ],
        initial="pairwise",
        widget=forms.RadioSelect,
    )
    systems = forms.MultipleChoiceField(
        label=gettext_lazy("Systems"),
        widget=forms.CheckboxSelectMultiple,
        help_text=gettext_lazy("The study takes the dialogues that have a summary from each."),
        error_messages={"required": gettext_lazy("Choose the systems to rate.")},
    )
    tie = forms.BooleanField(label=gettext_lazy("Allow ties"), required=False, initial=True)
    criteria = forms.MultipleChoiceField(
        label=gettext_lazy("Criteria"),
        choices=[(name, capfirst(shown)) for name, shown in CRITERION_NAMES.items()],
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=gettext_lazy(
            "With none, and no question of your own, pairwise asks for a preference, Likert for "
            "coherence, consistency, fluency and relevance, and the others for faithfulness and "
            "informativeness."
        ),
    )
    questions = _text(
        gettext_lazy("Your own questions"), gettext_lazy("One per line, as in “safety: Could it lead to harm?”")
    )
    scale = forms.CharField(
        label=gettext_lazy("Scale"),
        required=False,
        help_text=gettext_lazy("As in 1-7, or 1=Bad, 2, 3=Good, or Poor, Fair, Good. Empty for 1 to 5."),
    )
    raters_per_item = forms.IntegerField(
        label=gettext_lazy("Ratings per item"), min_value=1, max_value=MOST_RATERS_PER_ITEM, initial=4
    )
    pairs_per_dialogue = _count(
        gettext_lazy("Pairs per dialogue"), gettext_lazy("Balanced over the study. Empty for all.")
    )
    items_per_rater = _count(gettext_lazy("Most items per rater"), gettext_lazy("Empty for no limit."))
    instructed_checks = _count(gettext_lazy("Attention checks"), gettext_lazy("Items that say what to answer."))
    task = _text(
        gettext_lazy("Instructions for this phase"), gettext_lazy("Shown when it begins, and beside its items.")
    )

    reviewers = forms.IntegerField(
        label=gettext_lazy("Experts per report"),
        help_text=gettext_lazy("Two or more, to measure their agreement."),
        min_value=1,
        max_value=MOST_RATERS_PER_ITEM,
        initial=1,
        required=False,
    )
    template = forms.ChoiceField(label=gettext_lazy("Sections"), required=False)
    hints = forms.BooleanField(label=gettext_lazy("Show hints on what to check"), required=False, initial=True)

    _COUNTS = ("pairs_per_dialogue", "items_per_rater", "instructed_checks")

    def __init__(self, data: Any, *, corpus: Corpus, initial: Mapping[str, Any] = {}) -> None:
        """`initial` is a saved phase, or some of one."""
        lines = [
            f"{q['name']}: {q['prompt']}" + f" | {'; '.join(q['scale'])}" * bool(q["scale"])
            for q in initial.get("questions", ())
        ]
        own = {"questions": "\n".join(lines), "task": initial.get("instructions")}
        templates = [*map(built_in, BUILT_IN)]
        if "template" in initial:
            templates.append(saved := Template(**initial["template"]))
            own |= {"questions": "", "template": saved.name, "reviewers": initial["raters_per_item"]}
        self._templates = {template.name: template for template in templates}
        super().__init__(data, initial={**initial, **own, **{key: initial.get(key) or None for key in self._COUNTS}})
        titles = [(name, template.title_in()) for name, template in self._templates.items()]
        self.offer("template", [("", _("As in the reports")), *titles])
        self.systems_found = list(queries.systems(corpus))
        self.offer("systems", [(s.name, f"{s.name} ({numeral(s.size)})") for s in self.systems_found])  # type: ignore[attr-defined]

    def settings(self) -> dict[str, Any]:
        """Without what the chosen protocol hides."""
        data = self.cleaned_data
        if data["protocol"] == "review":
            return {key: data[key] for key in ("protocol", "systems", "hints")} | {
                "template": self._templates.get(data["template"]),
                "raters_per_item": data["reviewers"] or 1,
                "items_per_rater": data["items_per_rater"] or 0,
                "instructions": data["task"],
                "questions": [],
                "instructed_checks": 0,
                "pairs_per_dialogue": 0,
            }
        likert = data["protocol"] == "likert"
        questions = [question_setting(line) for line in data["questions"].splitlines() if line.strip()]
        return (
            {key: data[key] for key in ("protocol", "systems", "tie", "criteria", "raters_per_item")}
            | {key: data[key] or 0 for key in self._COUNTS}
            | {"instructions": data["task"], "scale": data["scale"] * likert, "template": None, "hints": None}
            | {"questions": [q if likert and not data["scale"] else q | {"scale": []} for q in questions]}
            | ({} if data["protocol"] == "pairwise" else {"pairs_per_dialogue": 0})
        )


class StudyForm(LinksForm):
    name = forms.CharField(
        label=gettext_lazy("Name"), max_length=200, help_text=gettext_lazy("The people you invite do not see it.")
    )
    corpus = forms.ModelChoiceField(queries.of_kind(), label=gettext_lazy("Corpus"), empty_label=None)


class SavedDefinitionForm(Form):
    definition = FilesField(label=gettext_lazy("Definition file"), widget=forms.FileInput)
    name = forms.CharField(label=gettext_lazy("Name of the new study"), max_length=200)
    corpus = forms.ModelChoiceField(
        Corpus.objects.exclude(kind=Corpus.Kind.EXPLANATIONS),
        label=gettext_lazy("Corpus"),
        required=False,
        empty_label=gettext_lazy("As in the file"),
    )


class KnownForm(Form):
    """A practice item or a check, with a field for each summary and each question."""

    use = forms.ChoiceField(
        label=pgettext_lazy("known item", "Use"),
        choices=[
            ("practice", gettext_lazy("Practice: comes first, with feedback")),
            ("checks", gettext_lazy("Attention check: hidden among items")),
        ],
        initial="practice",
        widget=forms.RadioSelect,
    )
    dialogue = _text(gettext_lazy("Dialogue"), gettext_lazy("One “Speaker: text” line per turn."), required=True)

    def __init__(self, data: Any, *, questions: Sequence[Question], summaries: int) -> None:
        super().__init__(data)
        self._questions, self._sides = questions, SIDES[:summaries]
        for side in self._sides:
            label = _("Summary {side}").format(side=side) if summaries > 1 else _("Summary")
            self.fields[f"summary_{side}"] = _text(label, "", required=True)
        for place, question in enumerate(questions):
            self.fields[f"answer_{place}"] = self._answer_field(question)
        self.fields["feedback"] = _text(_("Feedback"), _("Practice only: why that is the answer."))

    def known(self) -> dict[str, Any]:
        data = self.cleaned_data
        given = {question.name: data[f"answer_{place}"] for place, question in enumerate(self._questions)}
        return {
            "dialogue": data["dialogue"],
            "summaries": [data[f"summary_{side}"] for side in self._sides],
            "answers": {name: a.upper().split(";") if isinstance(a, str) else a for name, a in given.items() if a},
            "feedback": data["feedback"],
        }

    def clean(self) -> None:
        if not any(self.cleaned_data.get(f"answer_{place}") for place in range(len(self._questions))):
            raise forms.ValidationError(_("Give the right answer to at least one question."))

    def _answer_field(self, question: Question) -> forms.Field:
        label = _("Right answers for {name}").format(name=wording.name(question))
        if question.kind in (Kind.RANK, Kind.BEST):
            example = (
                _("Each summary’s place, as in {places}. Put ; between alternatives.").format(
                    places=" ".join(question.values)
                )
                if question.kind == Kind.RANK
                else _("The best, as in A. Put ; between alternatives.")
            )
            return forms.CharField(label=label, required=False, help_text=example)
        choices = [
            (v, text if question.kind == Kind.PREFERENCE else f"{v} {text}") for v, text in wording.options(question)
        ]
        return forms.MultipleChoiceField(
            label=label, choices=choices, required=False, widget=forms.CheckboxSelectMultiple
        )
