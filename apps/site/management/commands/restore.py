from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.core import commands


class Command(commands.Command):
    help = "Bring an installation back from a backup, into SQLite or PostgreSQL."
    stores = False  # The database that it replaces may be too damaged to migrate.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--replace", action="store_true", help="delete the data that the installation holds now")

    def handle(self, *, file: Path, replace: bool, **options: Any) -> None:
        from apps.site.backup.restoring import restore

        manifest = restore(file, replace=replace)
        self.result(
            {"restored": str(file), "made_at": manifest.made_at, **manifest.counts()},
            f"Restored the backup of {manifest.made_at:%Y-%m-%d %H:%M} UTC ({manifest}).",
        )
