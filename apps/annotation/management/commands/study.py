from argparse import SUPPRESS, ArgumentParser
from typing import Any

from apps.annotation import people, results, studies
from apps.annotation.models import Study
from apps.annotation.protocols import CRITERIA
from apps.core import commands
from apps.core.home import site_address
from apps.corpus.queries import corpus_named
from secondread.agreement.report import report_csv, report_text
from secondread.errors import UserError
from secondread.text import counted


class Command(commands.Command):
    help = "Create a blind rating study, invite raters, and get its statistics and ratings."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

        def action(name: str) -> ArgumentParser:
            own = actions.add_parser(name, help=getattr(self, name).__doc__)
            own.add_argument("name", metavar="NAME", help="the study's name")
            commands.add_json_option(own, default=SUPPRESS)
            return own

        create = action("create")
        create.add_argument("--corpus", required=True)
        create.add_argument("--protocol", required=True, choices=Study.Protocol.values)
        create.add_argument("--systems", required=True, type=commands.names, metavar="X,Y")
        create.add_argument(
            "--raters-per-item",
            type=int,
            default=studies.DEFAULT_RATERS_PER_ITEM,
            metavar="N",
            help="default: %(default)s",
        )
        create.add_argument("--no-tie", dest="tie", action="store_false", help="pairwise: force a choice")
        create.add_argument("--criteria", type=commands.names, default=[], help=f"Likert: some of {','.join(CRITERIA)}")
        create.add_argument("--split", default="", help="only the dialogues of this split")
        create.add_argument("--instructions", default="", help="shown to annotators")
        invite = action("invite")
        invite.add_argument("--count", type=int, default=1, metavar="N")
        invite.add_argument("--names", type=commands.names, default=[], metavar="A,B")
        invite.add_argument("--role", choices=[role.value for role in people.LINK_ROLES], default="annotator")
        invite.add_argument("--days", type=int, default=people.DEFAULT_DAYS, help="default: %(default)s; 0 for no end")
        action("revoke").add_argument("--rater", required=True, help="their name")
        action("report").add_argument("--csv", action="store_true", help="print one table, as CSV")
        for name in ("export", "close", "reopen"):
            action(name)

    def handle(self, *, action: str, name: str, **options: Any) -> None:
        getattr(self, action)(name if action == "create" else studies.study_named(name), **options)

    def create(self, name: str, *, corpus: str, **options: Any) -> None:
        """create and open a study"""
        keys = ("protocol", "systems", "raters_per_item", "tie", "criteria", "split", "instructions")
        study = studies.create_study(name=name, corpus=corpus_named(corpus), **{key: options[key] for key in keys})
        items = counted(study.item_count, "item")
        self.result(studies.describe(study), f"{study} is open: {items}, from {studies.coverage(study)}.")

    def invite(self, study: Study, **options: Any) -> None:
        """print personal sign-in links"""
        keys = ("count", "names", "role", "days")
        links = people.invite(study, address=site_address(), **{key: options[key] for key in keys})
        self.progress(f"For {', '.join(link.name for link in links)}:")
        self.result(people.links_json(links), "\n".join(link.url for link in links))

    def revoke(self, study: Study, *, rater: str, **options: Any) -> None:
        """end someone's access, and keep their ratings"""
        if (found := study.raters.filter(name=rater).first()) is None:
            raise UserError(f'{study} has no rater "{rater}". It has: {", ".join(map(str, study.raters.all()))}.')
        people.revoke(found)
        self.result({"revoked": rater}, f"{rater} no longer has access.")

    def report(self, study: Study, *, csv: bool, **options: Any) -> None:
        """print its statistics"""
        report = results.report(study)
        if report["study"]["simulated"]:
            self.progress("These ratings are simulated.")
        self.result(report, (report_csv if csv else report_text)(report["questions"]))

    def export(self, study: Study, **options: Any) -> None:
        """print its ratings as CSV"""
        self.stream(results.ratings_json(study) if self.as_json else results.ratings_csv(study))

    def close(self, study: Study, **options: Any) -> None:
        """take no more ratings"""
        studies.set_closed(study, True)
        self.result(studies.describe(study), f"{study} is closed.")

    def reopen(self, study: Study, **options: Any) -> None:
        """take ratings again"""
        studies.set_closed(study, False)
        self.result(studies.describe(study), f"{study} is open.")
