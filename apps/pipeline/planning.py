"""Turns a request into a run: its dialogues, models, settings and prompts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _
from pydantic import ValidationError

from apps.catalogue import naming, pools
from apps.core.commands import names
from apps.corpus import queries
from apps.corpus.models import Corpus, Document, Summary, System
from apps.pipeline import judging, prompts, summarising, tuning, workers
from apps.pipeline.extractors import planning as extractors
from apps.pipeline.faithful import planning as faithful
from apps.pipeline.meetings import planning as meetings
from apps.pipeline.models import Prompt, Run
from apps.pipeline.shortening import choosing
from secondread.engines.hardware import has_large_gpu
from secondread.engines.hub import short_name
from secondread.errors import UserError, validated
from secondread.formats.languages import language_code, language_name
from secondread.language import spoken_language
from secondread.prompts import default_task
from secondread.quartz.settings import PARTS, PRESETS, Preset, Settings, default_preset
from secondread.records import is_reference
from secondread.text import digest

SCOPE_OPTIONS = ("preset", "pool", "task", "split", "language", "systems")
OPTIONS_BY_METHOD: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((Run.Method.QUARTZ, Run.Method.SELECT), (*SCOPE_OPTIONS, *Settings.model_fields)),
    Run.Method.SUMMARISE: summarising.OPTIONS,
    Run.Method.FINETUNE: tuning.OPTIONS,
    Run.Method.JUDGE: judging.OPTIONS,
    Run.Method.FAITHFUL: faithful.OPTIONS,
    Run.Method.MEETING: meetings.OPTIONS,
    Run.Method.EXTRACTOR: extractors.OPTIONS,
}
OPTIONS_BY_METHOD |= {method: (*OPTIONS_BY_METHOD[method], choosing.OPTION) for method in choosing.METHODS}


class Plan(NamedTuple):
    run: Run
    """Not yet saved."""
    problems: Mapping[int, list[str]]
    """Of each dialogue."""
    candidates: Sequence[System] = ()
    examples: Mapping[int, int] = {}
    """The summary to learn, by dialogue."""


def check(method: str, limit: int | None, options: Mapping[str, Any]) -> None:
    if method not in Run.STARTABLE:
        problem = _('"{name}" is not a method. Choose among {known}.')
        raise UserError(problem.format(name=method, known=", ".join(Run.STARTABLE)))
    known = OPTIONS_BY_METHOD[method]
    if unknown := set(options) - set(known):
        raise UserError(_('"{name}" is not a setting. Use {known}.').format(name=min(unknown), known=", ".join(known)))
    for setting in ("tagger", "encoder"):  # Models that are loaded without the catalogue.
        naming.check_folder(str(options.get(setting) or ""))
    if limit is not None and not 1 <= limit <= 10**9:
        raise UserError(_("The limit must be a number of dialogues, 1 or more."))


def plan(
    *,
    method: str,
    corpus: Corpus,
    models: Sequence[str] = (),
    limit: int | None = None,
    options: Mapping[str, Any] = {},
) -> Plan:
    """For any method but `judge`. The preset and the task follow the commonest kind of dialogue, unless named."""
    check(method, limit, options)
    if method not in choosing.METHODS:
        return _plan(method, corpus, models, limit, options)
    found = _plan(method, corpus, models, limit, {key: options[key] for key in options if key != choosing.OPTION})
    choosing.set_extractor(found.run, options)
    return found


def _plan(method: str, corpus: Corpus, models: Sequence[str], limit: int | None, options: Mapping[str, Any]) -> Plan:
    queries.require(corpus)
    scope = {key: str(options.get(key) or "") for key in SCOPE_OPTIONS}
    if method == Run.Method.FINETUNE:
        return _tuning_plan(corpus, models, limit, scope, options)
    if method == Run.Method.FAITHFUL:
        in_language = _in_scope(corpus, scope | {"split": ""})
        run, wanted, stored = faithful.plan(corpus, in_language, models, limit, options, best_queue())
        return Plan(run, {document: [] for document in wanted}, stored)
    if method == Run.Method.MEETING:
        in_language = _in_scope(corpus, scope | {"split": ""})
        run, wanted = meetings.plan(corpus, in_language, models, limit, options, best_queue())
        return Plan(run, {document: [] for document in wanted})
    if method == Run.Method.EXTRACTOR:
        run, wanted = extractors.plan(corpus, _in_scope(corpus, scope), models, limit, options)
        return Plan(run, {document: [] for document in wanted})
    candidates = _candidates(corpus, as_names(options.get("systems"))) if method == Run.Method.SELECT else []
    documents = _documents(corpus, scope, candidates, limit)
    language = Counter(language for _id, language in documents).most_common(1)[0][0]
    cast = pools.cast(method, models, scope["pool"])
    options = {**cast, **options}
    # While any part is left to the preset, so is the say on languages.
    own_models = all(options.get(part) for part in pools.parts_played(method))
    preset = _preset(scope["preset"], language, own_models=own_models)
    settings = _settings(PRESETS[preset], method, options).model_dump()
    if method == Run.Method.SUMMARISE:
        settings = {"writers": settings["writers"][: None if cast else 1]}
    prompt = _prompt(scope["task"], [document for document, _code in documents], settings["writers"])
    versions = pinned(settings)
    fingerprint = digest(method, settings, versions, prompt.id, [s.id for s in candidates], documents)

    run = Run(corpus=corpus, method=method, preset=preset, settings=settings, prompt=prompt, versions=versions)
    run.fingerprint, run.queue = fingerprint, PRESETS[preset].device
    problems = {
        document: [] if own_models or its_language in PRESETS[preset].languages else [_unsuited(preset, its_language)]
        for document, its_language in documents
    }
    return Plan(run, problems, candidates)


def pinned(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A new run's first `versions`: what the added models among its own are at this moment."""
    pins = naming.pin(model for part in PARTS for model in settings.get(part, ()))
    return {"added": pins} if pins else {}


def best_queue() -> str:
    """The GPU may be on a worker's machine, and not on this one."""
    return "gpu" if has_large_gpu() or any(worker.has_gpu for worker in workers.alive()) else "cpu"


def _prompt(task: str, documents: Sequence[int], writers: Sequence[str]) -> Prompt:
    """Unless a task is named, a tuned model is asked as it was taught."""
    tuned = Run.objects.filter(method=Run.Method.FINETUNE).select_related("prompt")
    taught = (run.prompt for run in tuned if run.adapter in map(short_name, writers))
    if not task and (prompt := next(taught, None)):
        return prompt
    sample = Document.objects.filter(id__in=documents[:: len(documents) // 100 + 1])
    return prompts.current(task or Counter(default_task(each.record({})) for each in sample).most_common(1)[0][0])


def _tuning_plan(
    corpus: Corpus, models: Sequence[str], limit: int | None, scope: dict[str, str], options: Mapping[str, Any]
) -> Plan:
    settings = validated(tuning.Settings, {key: value for key, value in options.items() if key not in scope})
    examples = tuning.targets(corpus, _in_scope(corpus, scope), settings, limit)
    writers = [naming.weights_to_tune(tuning.model_to_tune(models, examples))]
    summaries = {each.document_id: each.id for each in examples}
    run = Run(corpus=corpus, method=Run.Method.FINETUNE, settings=settings.model_dump() | {"writers": writers})
    run.prompt, run.queue = _prompt(scope["task"], list(summaries), writers), best_queue()
    run.fingerprint = digest(run.method, run.settings, run.prompt.id, summaries)
    return Plan(run, {document: [] for document in summaries}, list({each.system for each in examples}), summaries)


def as_names(value: Any) -> list[str]:
    return [str(name) for name in value] if isinstance(value, list | tuple) else names(str(value or ""))


def _candidates(corpus: Corpus, wanted: list[str]) -> list[System]:
    if wanted:
        return queries.systems_named(corpus, wanted)
    drafts = (System.Kind.IMPORTED, System.Kind.MODEL)
    found = [s for s in queries.systems(corpus) if s.kind in drafts and not is_reference(s.name)]
    if not found:
        problem = _("{corpus} has no summaries to pick among, references aside. Import some, or run quartz.")
        raise UserError(problem.format(corpus=corpus))
    return found


def _in_scope(corpus: Corpus, scope: dict[str, str]) -> QuerySet[Document]:
    found = queries.documents(corpus, split=scope["split"])
    return found.filter(language=language_code(scope["language"])) if scope["language"] else found


def _documents(
    corpus: Corpus, scope: dict[str, str], candidates: list[System], limit: int | None
) -> list[tuple[int, str]]:
    found = _in_scope(corpus, scope)
    if candidates:
        found = found.filter(Exists(Summary.objects.filter(document=OuterRef("id"), system__in=candidates)))
    if documents := list(found.values_list("id", "language")[:limit]):
        return documents
    problem = {
        (False, False): _("{corpus} has no dialogues to run on."),
        (True, False): _('{corpus} has no dialogues to run on with split "{split}".'),
        (False, True): _('{corpus} has no dialogues to run on with language "{language}".'),
        (True, True): _('{corpus} has no dialogues to run on with split "{split}" and language "{language}".'),
    }[bool(scope["split"]), bool(scope["language"])]
    raise UserError(problem.format(corpus=corpus, **scope))


def _preset(wanted: str, language: str, *, own_models: bool) -> str:
    """With the user's own models, a preset only supplies the other settings, and any language goes."""
    if wanted and wanted not in PRESETS:
        raise UserError(
            _('"{name}" is not a preset. Choose among {known}.').format(name=wanted, known=", ".join(PRESETS))
        )
    gpu = best_queue() == "gpu"
    preset = wanted or default_preset(language, gpu=gpu) or (own_models and default_preset("en", gpu=gpu))
    if not preset:
        problem = _("No preset suits {language}. Name models that do, such as Qwen/Qwen3-4B.")
        raise UserError(problem.format(language=language_name(language)))
    if not own_models and language not in PRESETS[preset].languages:
        raise UserError(_unsuited(preset, language))
    return preset


def _unsuited(preset: str, language: str) -> str:
    better = default_preset(language, gpu=best_queue() == "gpu")
    problem = _("The models of the preset {preset} do not suit {language}.")
    fix = _("Use the preset {better} for these dialogues.") if better else _("Name models that do for these dialogues.")
    return f"{problem} {fix}".format(preset=preset, language=language_name(language), better=better)


def _settings(preset: Preset, method: str, options: Mapping[str, Any]) -> Settings:
    values = preset.settings.model_dump() | {key: value for key, value in options.items() if key not in SCOPE_OPTIONS}
    values |= {part: list(dict.fromkeys(map(naming.model_named, as_names(values[part])))) for part in PARTS}
    if method == Run.Method.SELECT:
        values["writers"] = ()
    elif not values["writers"]:
        raise UserError(_("A quartz run needs at least one writer."))
    if spoken_language() != "en":  # Pydantic gives its causes only in English.
        return validated(Settings, values)
    try:
        return Settings(**values)
    except ValidationError as error:
        first = error.errors()[0]
        problem = _("The setting {name} cannot be {value}: {cause}.")
        raise UserError(
            problem.format(name=first["loc"][0], value=repr(first["input"]), cause=first["msg"].lower())
        ) from error
