"""Finds a model's files, without importing torch."""

from dataclasses import dataclass
from pathlib import Path

from secondread.engines.base import ModelError
from secondread.text import digest

_FILES = ["*.json", "*.jinja", "*.model", "merges.txt", "vocab.txt", "model*.safetensors"]


@dataclass(frozen=True)
class ModelFiles:
    name: str
    folder: str
    revision: str
    """Changes whenever the weights do, so it belongs in every cache key."""


def short_name(name: str) -> str:
    """Without its publisher or folder."""
    return name.rstrip("/").rpartition("/")[2]


def locate(name: str) -> ModelFiles:
    """The files of a local folder, or of a Hugging Face model, which is downloaded if need be."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        files = sorted((f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in folder.iterdir() if f.is_file())
        revision = digest(files)[:40]
    else:
        folder = _download(name)
        revision = folder.name
    if not (folder / "config.json").exists() or not any(folder.glob("model*.safetensors")):
        raise ModelError(f"{name} lacks config.json or safetensors weights, so it cannot be loaded.")
    return ModelFiles(name, str(folder), revision)


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=_FILES, ignore_patterns=["*/*"]))
    except Exception as error:  # The hub's failures share no base class with its HTTP client's.
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"{name} is not a folder and could not be downloaded ({cause}). Check the name, then add the model with "
            f"`hf download {name}`, after `hf auth login` if it is gated."
        ) from error
