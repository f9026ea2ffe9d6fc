"""BERTScore (Zhang et al., 2020): the mean F1 against the best reference, with no idf weights and no rescaling."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from importlib import import_module

import numpy as np

from secondread.engines.base import ModelError
from secondread.engines.hub import ModelFiles, locate, short_name
from secondread.errors import UserError
from secondread.language import gettext as _
from secondread.language import ngettext, numeral
from secondread.metrics.tally import Case, Tally, averaged, by_language

# The original package's choices, of model by language and of layer by model.
MODELS = {
    "en": "FacebookAI/roberta-large",
    "zh": "google-bert/bert-base-chinese",
    "tr": "dbmdz/bert-base-turkish-cased",
}
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
LAYERS = {
    "bert-base-chinese": 8,
    "bert-base-multilingual-cased": 9,
    "bert-base-turkish-cased": 10,
    "bert-base-uncased": 9,
    "bert-large-uncased": 18,
    "distilbert-base-multilingual-cased": 5,
    "distilbert-base-uncased": 5,
    "distilroberta-base": 5,
    "roberta-base": 10,
    "roberta-large": 17,
    "roberta-large-mnli": 19,
    "xlm-roberta-base": 9,
    "xlm-roberta-large": 17,
}


def tallies(
    cases: Sequence[Case],
    model: str,
    layer: int | None,
    note: Callable[[str], None],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Tally]:
    names = {case.language: model or MODELS.get(case.language, MULTILINGUAL) for case in cases}
    rows = defaultdict(list)
    for row, case in enumerate(cases):
        rows[names[case.language]].append(row)
    layers = {name: _layer(name) if layer is None else layer for name in rows}
    files = {name: _locate(name) for name in rows}
    # By name, so that torch is no import of this module's callers until they ask for BERTScore.
    encoder = import_module("secondread.metrics.encoder")
    scores = np.zeros(len(cases))
    finished = 0

    def done(more: int) -> None:
        nonlocal finished
        finished += more
        progress(finished, len(cases))

    for name, own in rows.items():
        scores[own], long = encoder.best_f1(files[name], layers[name], [cases[row] for row in own], done)
        if long:
            message = ngettext(
                "{n} text is too long for {name}, and was read in parts.",
                "{n} texts are too long for {name}, and were read in parts.",
                long,
            )
            note(message.format(n=numeral(long), name=name))
    used = {name: f"{short_name(files[name].name)}@{files[name].revision[:8]}_L{layers[name]}" for name in rows}
    models = by_language({language: used[name] for language, name in names.items()})
    return {"bertscore": averaged(scores, f"multi:max|mean:f1|model:{models}|idf:no|rescale:no|long:parts")}


def _layer(name: str) -> int:
    if short_name(name) not in LAYERS:
        message = _("BERTScore has no usual layer for {name}. Choose one (on the command line, --bertscore-layer N).")
        raise UserError(message.format(name=name))
    return LAYERS[short_name(name)]


def _locate(name: str) -> ModelFiles:
    try:
        return locate(name)
    except ModelError as error:
        message = _(
            "BERTScore needs a model. {cause} Or choose another model or a folder "
            "(on the command line, --bertscore-model NAME)."
        )
        raise ModelError(message.format(cause=error)) from error
