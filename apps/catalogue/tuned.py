"""Where tuned models are kept. Each is a folder in the data folder, and goes by that folder's name."""

from pathlib import Path

from django.conf import settings

from secondread.engines.hub import ADAPTER_FILES

MARK = "-tuned-"
"""In the name of each, it comes before the number of the run."""


def folder(name: str) -> Path:
    return settings.DATA_HOME / "adapters" / name


def names(home: Path | None = None) -> list[str]:
    return sorted(config.parent.name for config in (home or folder("")).glob(f"[!.]*/{ADAPTER_FILES[0]}"))
