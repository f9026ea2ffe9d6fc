from typing import Any

from django import forms

from apps.core.commands import names
from apps.core.web import Form
from apps.corpus import queries
from apps.corpus.models import Corpus
from apps.pipeline import prompts
from apps.pipeline.models import Run
from secondread.formats.languages import language_name
from secondread.judge import DEFAULT_MODELS
from secondread.prompts import PLACEHOLDERS, Task
from secondread.quartz.settings import PRESETS
from secondread.text import clean

_OPTIONS = ("preset", "task", "split", "language", "ranker", "questions", "seed")


class RunForm(Form):
    corpus = forms.ModelChoiceField(Corpus.objects.all(), empty_label=None)
    method = forms.ChoiceField(choices=Run.Method.choices[:2], initial=Run.Method.QUARTZ, widget=forms.RadioSelect)
    split = forms.ChoiceField(required=False)
    language = forms.ChoiceField(required=False)
    limit = forms.IntegerField(label="First dialogues only", min_value=1, required=False, help_text="Empty for all.")
    preset = forms.ChoiceField(
        choices=[("", "To suit language and machine"), *((name, p.title) for name, p in PRESETS.items())],
        required=False,
    )
    task = forms.ChoiceField(choices=[("", "To suit the dialogues"), *prompts.TITLES.items()], required=False)
    models = forms.CharField(
        label="Your own models",
        required=False,
        help_text="Hugging Face names or folders, with commas between. Each writes, asks, answers and judges.",
    )
    ranker = forms.ChoiceField(
        choices=[
            ("", "The preset’s"),
            ("probability", "Yes/no probability"),
            ("listwise", "Listwise, as in the paper"),
        ],
        required=False,
    )
    questions = forms.IntegerField(label="Questions per model", min_value=1, required=False)
    seed = forms.IntegerField(required=False)

    def __init__(self, data: Any, *, corpus: Corpus) -> None:
        super().__init__(data, initial={"corpus": corpus})
        self.splits = queries.splits(corpus)
        self.languages = list(corpus.documents.order_by("language").values_list("language", flat=True).distinct())
        self.offer("split", [("", "All"), *zip(self.splits, self.splits, strict=True)])
        self.offer("language", [("", "All"), *((code, language_name(code)) for code in self.languages)])

    def run(self) -> dict[str, Any]:
        data = self.cleaned_data
        options = {key: data[key] for key in _OPTIONS if data[key] not in ("", None)}
        return {key: data[key] for key in ("corpus", "method", "limit")} | {
            "models": names(data["models"]),
            "options": options,
        }


class JudgeForm(Form):
    models = forms.CharField(
        label="Judges",
        required=False,
        help_text=f"Hugging Face names or folders, with commas between. Empty for {DEFAULT_MODELS['cpu']}, or with "
        f"a large GPU, {DEFAULT_MODELS['gpu']}.",
    )
    scope = forms.ChoiceField(
        label="What to judge",
        choices=[("corpus", "The study’s items, then the rest of the corpus"), ("study", "The study’s items only")],
        initial="corpus",
        widget=forms.RadioSelect,
        help_text="Where people rate a random sample, judging the rest gives an estimate for the whole corpus.",
    )
    limit = forms.IntegerField(
        label="Most dialogues", min_value=1, required=False, help_text="At random. Empty for all."
    )


def _template(step: str, label: str) -> forms.CharField:
    required, optional = ([f"{{{name}}}" for name in group] for group in PLACEHOLDERS[step])
    help_text = f"Must use {', '.join(required)}. May use {', '.join(optional)}."
    return forms.CharField(label=label, help_text=help_text, widget=forms.Textarea({"rows": 7}))


class PromptForm(Form):
    summary = _template("summary", "Write a summary")
    questions = _template("questions", "Write questions and answers")
    answer = _template("answer", "Answer a question from a summary")
    verdict = _template("verdict", "Judge one answer (probability ranker)")
    ranking = _template("ranking", "Order the answers (listwise ranker)")
    summary_tokens = forms.IntegerField(label="Longest summary, in tokens", min_value=16, max_value=4000)
    absent = forms.CharField(label="Reply for “not in the summary”", max_length=50)
    yes = forms.CharField(label="Word for yes", max_length=20)
    no = forms.CharField(label="Word for no", max_length=20)

    def task(self) -> Task:
        texts = {key: clean(value) for key, value in self.cleaned_data.items() if isinstance(value, str)}
        return Task(summary_tokens=self.cleaned_data["summary_tokens"], **texts)
