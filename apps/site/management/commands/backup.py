from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.db import DatabaseError

from apps.core import audit, commands


class Command(commands.Command):
    help = "Save the whole installation in one file. The server can stay up."
    stores = False  # It neither creates an installation nor migrates one.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="an earlier backup of that name is replaced")

    def handle(self, *, file: Path, **options: Any) -> None:
        from apps.site.backup.saving import back_up

        manifest = back_up(file)
        with suppress(DatabaseError):  # A backup is most needed where the disk is full, or before an upgrade.
            audit.record(audit.Action.EXPORTED, "backup")
        self.result(
            {"written": str(file), "bytes": file.stat().st_size, "made_at": manifest.made_at, **manifest.counts()},
            f"Wrote {file} ({manifest}). It is not encrypted: keep it as safely as the dialogues themselves.",
        )
