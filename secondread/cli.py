"""The `secondread` command."""

import sys
from pathlib import Path


def main() -> None:
    # A wheel keeps the app's generically named folders under _app; a checkout has them at its root.
    package = Path(__file__).resolve().parent
    sys.path.insert(0, str(package / "_app" if (package / "_app").is_dir() else package.parent))
    from apps.core.cli import run

    run(sys.argv[1:])
