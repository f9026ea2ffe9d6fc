from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.corpus.models import Corpus
from apps.pipeline.experiments.forms import ExperimentForm, ticks, whole
from apps.pipeline.meetings import trained
from apps.pipeline.meetings.report import stages
from apps.pipeline.models import Run
from secondread.meetings.extractors import Kind
from secondread.meetings.overlap import THESIS_CHUNKS
from secondread.meetings.records import Training
from secondread.meetings.settings import Settings
from secondread.meetings.titles import kind_hint, kind_title

_THESIS = {
    "chunks": THESIS_CHUNKS,
    "keep": (5, 6, 7, 8),
    "training": (Training.BOTH, Training.EXTRACTS),
    "cross": True,
    "redundancy": 0,
    "train": True,
}


_AIMS = {
    "summary": _("A summary of each meeting"),
    "quick": _("A quicker summary, for which the model reads only chosen passages"),
    "compare": _("A comparison of ways to choose passages"),
    "thesis": _("The comparison in Huang’s thesis (2023), which trains many models"),
}


class MeetingForm(ExperimentForm):
    method, page = Run.Method.MEETING, "pipeline/meetings/new.html"
    NUMBERS = ("summary_tokens", "context", "passage", *ExperimentForm.NUMBERS, "further_epochs", "parts", "denoising")
    _COMPARING = ("extractors", "chunks", "keep", "redundancy", "training", "cross")

    aim = forms.ChoiceField(label=_("What do you need?"), widget=forms.RadioSelect)
    extractors = ticks(_("Extractors"))
    chunks = whole(_("Chunks"), _("Runs of equally many turns. With 0, each short passage is a chunk."))
    keep = forms.CharField(
        label=_("Chunks to keep"), required=False, help_text=_("Such as 5,6. With 0, the best that fit the model.")
    )
    redundancy = forms.FloatField(
        label=_("Penalty for repetition"),
        required=False,
        help_text=_("How far a chunk loses by being like a better one."),
    )
    training = ticks(_("Train the summariser on"), _("Only where there are ten reference summaries or more."))
    cross = forms.BooleanField(label=_("Give each trained summariser every extractor’s passages"), required=False)
    train = forms.ChoiceField(
        label=_("Training"),
        choices=[("", _("If there are enough references")), ("false", _("Never")), ("true", _("Always"))],
        required=False,
    )
    summary_tokens = whole(_("Summary’s length, in tokens"), _("With 0, it suits the meeting."))
    context = whole(_("Most tokens read at once"))
    passage = whole(_("Passage’s length, in characters"))
    further_epochs = whole(_("Further epochs, on extracts"))
    parts = whole(_("Parts to learn from"), _("Of each meeting, when every part is read."))
    denoising = whole(_("Denoising windows"), _("For each meeting, before training."))

    def __init__(self, data: Any, files: Any = None, *, corpus: Corpus) -> None:
        usual, self.ready = Settings(), [kind for kind in Kind if not kind.is_trained or trained.current(kind)]
        ticked = [*usual.extractors, *(kind for kind in self.ready if kind not in (Kind.RANDOM, Kind.ORACLE))]
        own = {"aim": "summary", "extractors": ticked, "keep": ",".join(map(str, usual.keep)), "train": ""}
        super().__init__(data, files, corpus, usual.model_dump(mode="json") | own)
        self.offer("aim", ((aim, str(title)) for aim, title in _AIMS.items()))
        # The first one's summary becomes the meeting's, so the default leads.
        self._kinds = list(dict.fromkeys([*usual.extractors, *Kind]))
        self.offer("extractors", ((kind.value, kind_title(kind)) for kind in self._kinds if kind in self.ready))
        trainings = {
            Training.BOTH: _("The start, then extracts"),
            Training.EXTRACTS: _("Extracts alone"),
            Training.START: _("The start alone"),
        }
        self.offer("training", ((training.value, str(title)) for training, title in trainings.items()))

    def extractor_rows(self) -> list[dict[str, Any]]:
        ticked = self["extractors"].value() or ()
        return [
            {"name": kind.value, "title": kind_title(kind), "hint": kind_hint(kind)}
            | {"ready": kind in self.ready, "ticked": kind in ticked}
            for kind in self._kinds
        ]

    def untrained(self) -> list[str]:
        return [kind_title(kind) for kind in Kind if kind not in self.ready]

    def thesis(self) -> dict[str, Any]:
        """What it comes to, with the extractors that are ready."""
        settings = Settings.among(self._thesis())
        sizes = {"trainings": len(stages(settings)), "systems": len(settings.variants(trained=True))}
        return sizes | {"extractors": [kind_title(kind) for kind in settings.extractors]}

    def clean(self) -> None:
        for name in ("extractors", "training"):
            if self.cleaned_data.get("aim") == "compare" and self.cleaned_data.get(name) == []:
                self.add_error(name, _("Tick at least one."))

    def run(self) -> dict[str, Any]:
        """The fields of a comparison are sent even while they are hidden."""
        request, aim = super().run(), self.cleaned_data["aim"]
        options = {
            key: own for key, own in request["options"].items() if aim == "compare" or key not in self._COMPARING
        }
        fixed: dict[str, dict[str, Any]] = {"quick": {"extractors": [Kind.COSINE]}, "thesis": self._thesis()}
        return request | {"options": options | fixed.get(aim, {})}

    def _thesis(self) -> dict[str, Any]:
        own = (Kind.COSINE, Kind.GRAPH, Kind.DISCOURSE, Kind.ORACLE)
        return _THESIS | {"extractors": [kind for kind in own if kind in self.ready]}
