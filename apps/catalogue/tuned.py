"""Where tuned models are kept. Each is a folder in the data folder, and goes by that folder's name."""

from pathlib import Path

from django.conf import settings

from secondread.engines.hub import ADAPTER_FILES, short_name

MARK = "-tuned-"
"""In the name of each, it comes before the number of the run."""


def folder(name: str) -> Path:
    return settings.DATA_HOME / "adapters" / name


def names(home: Path | None = None) -> list[str]:
    return sorted(config.parent.name for config in (home or folder("")).glob(f"[!.]*/{ADAPTER_FILES[0]}"))


def same(model: str, other: str) -> bool:
    """A run or a system may hold a tuned model's name, or the path that its folder had."""
    return model == other or (MARK in short_name(model) and short_name(model) == short_name(other))
