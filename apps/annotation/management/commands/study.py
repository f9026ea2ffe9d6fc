from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from apps.annotation import (
    adjudication,
    arguments,
    crowd,
    documents,
    exclusion,
    exports,
    importing,
    monitoring,
    people,
    preview,
    studies,
    terminal,
)
from apps.annotation.definition import (
    DEFAULT_RATERS_PER_ITEM,
    REVIEWERS_PER_ABSTRACT,
    Definition,
    definition_file,
    question_setting,
    read_definition,
    template_setting,
)
from apps.annotation.models import Protocol, Rater, Study
from apps.annotation.protocols import CRITERIA
from apps.annotation.rating import Submission
from apps.annotation.review import files as review_files
from apps.annotation.review import training
from apps.core import audit, commands
from apps.core.home import site_address
from secondread.consort.checklists import DEFAULT
from secondread.errors import UserError
from secondread.formats.dialogues import json_lines, json_list
from secondread.formats.ratings import sources_at
from secondread.formats.source import Source
from secondread.review.template import BUILT_IN
from secondread.text import counted

_REVIEW_FORMATS = ("txt", "json", "csv")
_READING = {
    **dict.fromkeys(("preview", "dashboard", "disputes", "adjudicate"), audit.Action.VIEWED),
    **dict.fromkeys(("report", "export", "reviews", "training", "definition"), audit.Action.EXPORTED),
}
_SETTINGS: dict[str, dict[str, Any]] = {
    "--corpus": {},
    "--protocol": {"choices": Protocol.values},
    "--systems": {"type": commands.names, "metavar": "X,Y"},
    "--raters-per-item": {
        "type": int,
        "metavar": "N",
        "help": f"default: {DEFAULT_RATERS_PER_ITEM}; review: 1; checklist: {REVIEWERS_PER_ABSTRACT}",
    },
    "--criteria": {"type": commands.names, "help": f"some of {','.join(CRITERIA)}"},
    "--question": {"dest": "questions", "action": "append", "type": question_setting, "metavar": "'NAME: PROMPT'"},
    "--scale": {"help": "Likert: as in 1-7, or 1=Bad,2,3=Good, or Poor,Fair,Good"},
    "--no-tie": {"dest": "tie", "action": "store_const", "const": False, "help": "force a choice"},
    "--pairs-per-dialogue": {"type": int, "metavar": "N", "help": "pairwise: so many, balanced; default: every pair"},
    "--items-per-rater": {"type": int, "metavar": "N", "help": "the most that one person rates"},
    "--checks": {"dest": "instructed_checks", "type": int, "metavar": "N", "help": "attention checks"},
    "--template": {"metavar": "NAME|FILE", "help": f"review: {', '.join(BUILT_IN)}, or a TOML or JSON file"},
    "--no-hints": {"dest": "hints", "action": "store_const", "const": False, "help": "review: show none"},
    "--hints": {"action": "store_const", "const": True, "help": "review: show them, as by default"},
    "--checklist": {"metavar": "NAME|FILE", "help": f"audit: a name, or a TOML or JSON file; default: {DEFAULT}"},
    "--assisted": {"action": BooleanOptionalAction, "help": "audit: show a checker's verdicts as reviewers answer"},
    "--assistant": {"metavar": "CHECKER", "help": "audit: whose verdicts reviewers see; default: the earliest's"},
    "--split": {"help": "only the dialogues of this split"},
    "--sample": {"type": int, "metavar": "N", "help": "only so many dialogues, drawn at random"},
    "--seed": {"type": int, "metavar": "N"},
    "--instructions": {"metavar": "TEXT", "help": "shown to annotators"},
    "--consent": {"metavar": "TEXT", "help": "annotators must agree to it first"},
}


class Command(commands.Command):
    help = "Design and run a blind rating study, or import one, and get its report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

        def action(name: str) -> ArgumentParser:
            own = actions.add_parser(name, help=getattr(self, f"do_{name}").__doc__)
            own.add_argument("name", metavar="NAME", help="the study's name")
            commands.add_json_option(own, default=SUPPRESS)
            return own

        for own in (action("create"), action("change")):
            own.add_argument("--definition", metavar="FILE", help="a saved definition, which other options override")
            for flag, keywords in _SETTINGS.items():
                own.add_argument(flag, **keywords)
        importer = action("import")
        arguments.add_file_options(importer, level=None)
        importer.add_argument("--corpus", default="", help="holds the items' texts, which a model judge needs")
        importer.add_argument("--random-sample", action="store_true", help="the items are a random sample of it")
        invite = action("invite")
        invite.add_argument("--count", type=int, default=1, metavar="N")
        invite.add_argument("--names", type=commands.names, default=[], metavar="A,B")
        invite.add_argument("--role", choices=[role.value for role in people.LINK_ROLES], default="annotator")
        invite.add_argument("--days", type=int, default=people.DEFAULT_DAYS, help="default: %(default)s; 0 for no end")
        link = action("crowd")
        link.add_argument("--code", default="", help="the completion code; default: a random one")
        link.add_argument("--participants", type=int, default=crowd.DEFAULT_PARTICIPANTS, help="default: %(default)s")
        link.add_argument("--close", action="store_true", help="admit nobody new")
        for name in ("revoke", "restore", "exclude"):
            (own := action(name)).add_argument("--rater", required=True, help="their name")
        own.add_argument("--reason", required=True, help="it is printed in the report")
        settle = action("adjudicate")
        settle.add_argument("--item", type=int, metavar="ID", help="default: the most disputed one that is open")
        settle.add_argument(
            "--answer", action="append", default=[], type=commands.assignment, metavar="QUESTION=ANSWER"
        )
        settle.add_argument("--comment", default="")
        for name, formats in (("report", documents.FORMATS), ("export", exports.TABLE_FORMATS)):
            arguments.add_output_options(own := action(name), formats)
            own.add_argument("--names", action="store_true", help="raters' names in place of pseudonyms")
        own.add_argument("--all", action="store_true", help="also judges, excluded raters, practice and checks")
        own.add_argument("--adjudications", action="store_true", help="those, in place of the ratings")
        arguments.add_output_options(own := action("reviews"), _REVIEW_FORMATS)
        own.add_argument("--names", action="store_true", help="in the CSV, names in place of pseudonyms")
        own = action("training")
        own.add_argument("--store", action="store_true", help="add it to the corpus as a system, and print nothing")
        for name in ("definition", "preview", "dashboard", "disputes", "close", "reopen"):
            action(name)

    def handle(self, *, action: str, name: str, **options: Any) -> None:
        study = None if action in ("create", "import") else studies.study_named(name)
        if study and action in _READING:  # Beforehand, as whoever reads the output may stop halfway.
            audit.record(_READING[action], f"study {action}", corpus=study.corpus, study=study)
        getattr(self, f"do_{action}")(study or name, **options)
        if action not in _READING:
            study = study or studies.study_named(name)
            audit.record(audit.Action.CHANGED, f"study {action}", corpus=study.corpus, study=study)

    def do_create(self, name: str, **options: Any) -> None:
        """create and open a study"""
        subject = options["systems"] or options["protocol"] == Protocol.CHECKLIST
        if not options["definition"] and not (options["corpus"] and options["protocol"] and subject):
            raise UserError("Give --corpus, --protocol and --systems, or a saved --definition.")
        self._say_size(studies.open_study(name, _definition({}, options), owner=None))

    def do_change(self, study: Study, **options: Any) -> None:
        """change its design, until its first rating"""
        studies.redefine(study, _definition(studies.saved_definition(study), options))
        self._say_size(study)

    def do_definition(self, study: Study, **options: Any) -> None:
        """print its definition, to save and use again"""
        self.stream(documents.as_json(studies.saved_definition(study)))

    def do_import(self, name: str, *, files: list[str], corpus: str, random_sample: bool, **options: Any) -> None:
        """make a study of ratings that were given elsewhere"""
        imported = importing.import_ratings(
            sources_at(files), name=name, corpus=corpus, random_sample=random_sample, **arguments.file_options(options)
        )
        for note in imported.notes:
            self.progress(note)
        study = imported.study
        said = f"{study} holds {counted(study.item_count, 'item')} and {counted(study.raters.count(), 'rater')}."
        self.result(studies.describe(study) | {"notes": imported.notes}, said)

    def do_preview(self, study: Study, **options: Any) -> None:
        """print what raters will see"""
        walk = preview.described(study)
        texts = [f"== {key.capitalize()}\n{walk[key]}" for key in ("instructions", "consent") if walk[key]]
        texts += [terminal.item_text(each, f"Phase {each['phase']}, {each['use']} item") for each in walk["items"]]
        self.result(walk, "\n\n".join(texts))

    def do_invite(self, study: Study, **options: Any) -> None:
        """print personal sign-in links"""
        keys = ("count", "names", "role", "days")
        links = people.invite(study, address=site_address(), **{key: options[key] for key in keys})
        self.progress(f"For {', '.join(link.name for link in links)}:")
        self.result(people.links_json(links), "\n".join(link.url for link in links))

    def do_crowd(self, study: Study, *, code: str, participants: int, close: bool, **options: Any) -> None:
        """print one open link for a crowd platform"""
        if close:
            crowd.close_link(study)
            return self.result({"url": None}, "The open link admits nobody now.")
        opened = crowd.open_link(study, address=site_address(), code=code, participants=participants)
        self.progress(f"The completion code is {opened.completion_code}.")
        return self.result(asdict(opened), opened.url)

    def do_dashboard(self, study: Study, **options: Any) -> None:
        """print its coverage and pace, and how each rater is doing"""
        board = monitoring.dashboard(study)
        self.result(board, terminal.dashboard_text(board))

    def do_revoke(self, study: Study, *, rater: str, **options: Any) -> None:
        """end someone's access, and keep their ratings"""
        people.revoke(people.rater_named(study, rater))
        self.result({"revoked": rater}, f"{rater} no longer has access.")

    def do_exclude(self, study: Study, *, rater: str, reason: str, **options: Any) -> None:
        """leave someone's ratings out, and give their items to others"""
        freed = exclusion.exclude(people.rater_named(study, rater), reason)
        self.result({"requeued": freed}, f"{rater} is excluded, and {counted(freed, 'item')} went back to the queue.")

    def do_restore(self, study: Study, *, rater: str, **options: Any) -> None:
        """undo an exclusion"""
        exclusion.restore(people.rater_named(study, rater))
        self.result({"restored": rater}, f"The ratings of {rater} count again.")

    def do_disputes(self, study: Study, **options: Any) -> None:
        """list the items on which raters disagree"""
        found = adjudication.disputes(study)
        lines = [
            f"{d.item:>8}  {d.disagreement:.2f}  {'settled' if d.settled else 'open':<7}  {', '.join(d.questions)}"
            for d in found
        ]
        self.result({"disputes": list(map(asdict, found))}, "\n".join(lines) or "No finished item is in dispute.")

    def do_adjudicate(self, study: Study, *, item: int | None, answer: list, comment: str, **options: Any) -> None:
        """show a disputed item, or settle it with --item and --answer"""
        case = adjudication.next_case(study) if item is None else adjudication.case(study, item)
        if item is not None and case is None:
            raise UserError(f"{study} has no disputed item {item}. `study disputes` lists them.")
        if not answer:
            shown = adjudication.described(study, case)
            return self.result(shown, terminal.item_text(shown, f"Item {case.shown.id}") if case else "None is open.")
        if item is None or case is None:
            raise UserError("Say which item the answer is for, with --item.")
        if unknown := dict(answer).keys() - case.tallies.keys():
            raise UserError(f'"{min(unknown)}" is not a question of this item, which has {", ".join(case.tallies)}.')
        who = study.raters.get_or_create(name="(command line)", role=Rater.Role.ADJUDICATOR, active=False)[0]
        adjudication.settle(who, Submission(item, case.shown.version, case.chosen | dict(answer), comment))
        return self.result({"settled": item}, f"Item {item} is settled.")

    def do_report(self, study: Study, **options: Any) -> None:
        """print its statistics; with --output report.zip, write all that a paper needs"""
        if study.raters.filter(simulated=True).exists():
            self.progress("These ratings are simulated.")
        name = f"report.{arguments.chosen_format(options, documents.FORMATS, default='txt')}"
        self.write_file(exports.study_file(study, name, names=options["names"]), options["output"])

    def do_export(self, study: Study, **options: Any) -> None:
        """print its ratings as CSV"""
        suffix = arguments.chosen_format(options, exports.TABLE_FORMATS, default="csv")
        name = f"{'adjudications' if options['adjudications'] else 'ratings'}.{suffix}"
        self.write_file(
            exports.study_file(study, name, names=options["names"], everything=options["all"]), options["output"]
        )

    def do_reviews(self, study: Study, **options: Any) -> None:
        """print a review's signed reports as text or JSON, or the faults marked in them as CSV"""
        suffix = arguments.chosen_format(options, _REVIEW_FORMATS, default="txt")
        name = "marks.csv" if suffix == "csv" else f"reviews.{suffix}"
        self.write_file(review_files.review_file(_reviewed(study), name, names=options["names"]), options["output"])

    def do_training(self, study: Study, *, store: bool, **options: Any) -> None:
        """print a review's approved reports as dialogue lines, to fine-tune on"""
        found = training.training_set(_reviewed(study))
        self.progress(f"{counted(len(found.examples), 'report')}; {found.held_out:,} left out, being in a test split.")
        if store:
            name = training.store(study).name
            self.result(found.as_json() | {"system": name}, f'They are now the system "{name}" of {study.corpus}.')
        else:
            self.stream((json_list if self.as_json else json_lines)(training.lines(found)))

    def do_close(self, study: Study, **options: Any) -> None:
        """take no more ratings"""
        studies.set_closed(study, True)
        self.result(studies.describe(study), f"{study} is closed.")

    def do_reopen(self, study: Study, **options: Any) -> None:
        """take ratings again"""
        studies.set_closed(study, False)
        self.result(studies.describe(study), f"{study} is open.")

    def _say_size(self, study: Study) -> None:
        items = counted(study.item_count, "item")
        self.result(studies.describe(study), f"{study} has {items}, from {studies.coverage(study)}.")


def _reviewed(study: Study) -> Study:
    if not study.is_review:
        raise UserError(f"{study} is not a review study, so it has no signed reports.")
    return study


def _definition(saved: dict[str, Any], options: dict[str, Any]) -> Definition:
    keys = (keywords.get("dest", flag[2:].replace("-", "_")) for flag, keywords in _SETTINGS.items())
    given = {key: options[key] for key in keys if options[key] is not None}
    if PurePath(given.get("template", "")).suffix:
        given["template"] = template_setting(Source.read(given["template"]))
    if PurePath(given.get("checklist", "")).suffix.lower() in (".toml", ".json"):
        given["checklist"] = template_setting(Source.read(given["checklist"]))
    path = options["definition"]
    return read_definition((definition_file(Source.read(path)) if path else saved) | given, path or "")
