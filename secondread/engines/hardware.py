"""What this machine can run, found without importing torch."""

import shutil
import subprocess
from functools import cache
from importlib.metadata import version

_MEGABYTES_FOR_8B = 22_000


@cache
def has_large_gpu() -> bool:
    """Whether torch can use a GPU that holds a model of 8 billion weights."""
    if "+cpu" in version("torch") or not shutil.which("nvidia-smi"):
        return False
    query = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    sizes = subprocess.run(query, capture_output=True, text=True, check=False).stdout.split()
    return any(size.isdigit() and int(size) >= _MEGABYTES_FOR_8B for size in sizes[:1])
