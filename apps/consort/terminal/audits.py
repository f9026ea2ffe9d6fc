"""The actions of `consort` on a stored audit."""

from typing import Any

from apps.annotation.checklist.audits import checklist_of
from apps.annotation.documents import as_json
from apps.annotation.models import Study
from apps.consort import checking, learning
from apps.consort.results import error_analysis
from apps.consort.results import report as results
from apps.consort.results.audit import Audit
from apps.consort.terminal.options import MODEL_OPTIONS, at_most_one, is_file, lesson_named
from apps.core.audit import Action, record
from apps.core.commands import Command
from apps.core.home import prepare_home
from apps.core.templatetags.display import duration
from apps.corpus.queries import named
from apps.pipeline import following
from apps.pipeline.models import Run
from secondread.errors import UserError
from secondread.formats.bibliography import read_labelled
from secondread.formats.source import Source
from secondread.reporting.parts import Section
from secondread.reporting.text import report_text


def add_checker(command: Command, *, audit: str, wait: bool, **options: Any) -> None:
    study = _audit(audit)
    if (run := _queued(study, options)) is None:
        return command.result({"state": Run.State.DONE}, "The local checker has already checked every abstract.")
    for note in () if "model" in run.settings else checking.language_warnings(study):
        command.progress(note)
    facts = following.attend(run, wait=wait, say=command.progress)
    said = f"Run {run.id}: {facts['state']}, {facts['dialogues']:,} abstracts."
    checker = Run.objects.get(id=run.id).job.checker
    if checker and facts["state"] == Run.State.DONE:
        done = f"{facts['done']:,} of {facts['dialogues']:,} abstracts, in {duration(facts['seconds'])}"
        said = f'Run {run.id} checked {done}. Its verdicts are the checker "{checker.name}".'
    command.result(facts | {"checker": checker and checker.name}, said)
    return following.check_not_stopped(facts)


def learn(command: Command, *, audit: str, labels: str, output: str, **options: Any) -> None:
    learnt = learning.learn(study := _audit(audit), labels)
    if output:
        _exported(audit, "learn")
        command.save(as_json(learnt.lesson), output)
    blocks = [*learning.exposure_notes(learnt.exposed), *learning.findings(learnt, checklist_of(study))]
    text = report_text([Section(learnt.name, "", blocks)])
    command.result(learning.describe(learnt), f"{text}\n\nUse it with --learnt {output or learnt.name}.")


def report(command: Command, *, audit: str, source: str, against: str, **options: Any) -> None:
    document = results.report(_exported(audit, "report"), source=source, against=against)
    command.result(document, "" if command.as_json else results.as_text(document))


def export(command: Command, *, audit: str, name: str, output: str, source: str, against: str, **options: Any) -> None:
    if command.as_json and not output and not name.endswith(".json"):
        raise UserError(f"Standard output cannot be both JSON and {name}. Name a file with --output.")
    command.write_file(results.export(_exported(audit, "export"), name, source=source, against=against), output)


def analyse(command: Command, *, audit: str, checker: str, seed: int, against: str, **options: Any) -> None:
    study = _audit(audit)
    made = error_analysis.create(study, Audit(study).checker(checker), owner=None, seed=seed, against=against)
    lines = [f'"{each.name}" has {each.item_count:,} items.' for each in made]
    document = {"studies": [{"id": each.id, "name": each.name, "items": each.item_count} for each in made]}
    command.result(document, "\n".join([*lines, "Invite graders with `secondread study invite NAME --count N`."]))


def _audit(name: str) -> Study:
    prepare_home()
    first_step = "Create an audit with `secondread study create NAME --corpus C --protocol checklist`."
    if not (study := named(Study.objects.all(), name, "study", first_step=first_step)).is_audit:
        raise UserError(f'"{study}" is not an audit. {first_step}')
    return study


def _exported(name: str, action: str) -> Study:
    study = _audit(name)
    record(Action.EXPORTED, f"consort {action}", corpus=study.corpus, study=study)
    return study


def _queued(study: Study, options: dict[str, Any]) -> Run | None:
    at_most_one(options, ["learnt"], [*MODEL_OPTIONS, "limit"])
    if name := options["learnt"]:
        if is_file(name):
            return checking.add_learnt(study, lesson_named(name), "learnt")
        learnt = learning.find(name, None)
        return checking.add_learnt(study, learnt.as_lesson(), learnt.name)
    if not any(options[name] for name in MODEL_OPTIONS):
        if options["limit"] is not None:
            raise UserError("--limit is for a model. The local checker does every abstract.")
        return checking.queue_local(study)
    settings = {name: options[name] for name in (*MODEL_OPTIONS, "limit")}
    if is_file(name := settings.pop("examples")):
        return checking.add_model(study, examples=read_labelled(Source.read(name)), **settings)
    return checking.add_model(study, examples=learning.examples_from(_audit(name), study) if name else [], **settings)
