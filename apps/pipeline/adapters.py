"""Where tuned models are kept. Each is a folder in the data folder, named after its base and its run."""

import io
import shutil
import zipfile
from pathlib import Path

from django.conf import settings

from secondread.engines.hub import ADAPTER_FILES, full_name, short_name


def name_for(base: str, run_id: int) -> str:
    return f"{short_name(base).partition('-tuned-')[0][:150]}-tuned-{run_id}"


def folder(name: str) -> Path:
    return settings.DATA_HOME / "adapters" / name


def names() -> list[str]:
    return sorted(config.parent.name for config in folder("").glob(f"[!.]*/{ADAPTER_FILES[0]}"))


def model_named(name: str) -> str:
    """As a worker will find it: a tuned model by its name, a folder, or a name on the hub."""
    return str(folder(name)) if name in names() else full_name(name)


def zipped(name: str) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in ADAPTER_FILES:
            archive.write(folder(name) / file, f"{name}/{file}")
    return buffer.getvalue()


def remove(name: str) -> None:
    """With its checkpoints."""
    for each in (name, f".{name}"):
        shutil.rmtree(folder(each), ignore_errors=True)
