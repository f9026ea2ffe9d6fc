"""Checks an installation, and changes nothing in it."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

import psutil
from django.conf import settings
from django.core import checks
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor

from apps.catalogue import keys
from apps.catalogue.models import AddedModel
from apps.core import sql
from apps.core.home import site_address
from apps.pipeline import adapters, workers
from apps.pipeline.models import Run
from celery_worker.app import QUEUES
from secondread.engines import hardware
from secondread.engines.base import ModelError
from secondread.text import listed

Level = Literal["ok", "warning", "problem"]
Verdict = tuple[Level, str]

_GB = 10**9
_LEAST_ROOM = _GB
_SHARED_DISKS = ("nfs", "cifs", "smb", "fuse.sshfs", "ceph", "fuse.glusterfs")


class Finding(NamedTuple):
    check: str
    level: Level
    message: str


def examine() -> Iterator[Finding]:
    """What is stored is looked at only in a database that is up to date."""
    yield Finding("folder", *_folder())
    yield (database := Finding("database", *_database()))
    later: dict[str, Callable[[], Verdict]] = {"broker": _broker, "address": _address, "hardware": _hardware}
    if database.level == "ok":
        later |= {"workers": _workers, "keys": _keys, "adapters": _adapters}
    yield from (Finding(name, *check()) for name, check in later.items())


def _folder() -> Verdict:
    home = settings.DATA_HOME
    if not home.exists():
        return (
            "warning",
            f"{home} does not exist yet. The first command creates it. If you have data, set SECONDREAD_HOME.",
        )
    try:
        tempfile.TemporaryFile(dir=home).close()
    except OSError as error:
        return "problem", f"{home} cannot be written ({error.strerror})."
    if (free := shutil.disk_usage(home).free) < _LEAST_ROOM:
        return "problem", f"{home} has only {free / 10**6:.0f} MB free."
    disks = (disk for disk in psutil.disk_partitions(all=True) if home.is_relative_to(disk.mountpoint))
    disk = max(disks, key=lambda disk: len(disk.mountpoint), default=None)
    if connection.vendor == "sqlite" and disk and disk.fstype.startswith(_SHARED_DISKS):
        return "problem", f"{home} is on a network share, where SQLite can be corrupted. Move it, or set DATABASE_URL."
    if home.stat().st_mode & 0o007:
        return "warning", f"Any user of this machine can look into {home}. Run `chmod o-rwx` on it."
    return "ok", f"{home}, with {free / _GB:.0f} GB free."


def _database() -> Verdict:
    if connection.vendor == "sqlite" and not settings.DATA_HOME.exists():
        return "warning", "There is none yet."
    try:
        executor = MigrationExecutor(connection)
        damage = sql.column("PRAGMA quick_check(1)")[0] if connection.vendor == "sqlite" else "ok"
    except Error as error:
        return "problem", f"{connection.display_name} cannot be used: {' '.join(str(error).split())}"
    loader = executor.loader
    if damage != "ok":
        return "problem", f"The database is damaged ({' '.join(damage.split())}). Restore a backup."
    if loader.applied_migrations.keys() - loader.graph.nodes.keys():
        return "problem", "A newer version of Second Read has used this database. Upgrade this one."
    if executor.migration_plan(loader.graph.leaf_nodes()):
        return "warning", "It is not up to date. The next command migrates it."
    return "ok", f"{connection.display_name} {'.'.join(map(str, connection.get_database_version()))}, up to date."


def _broker() -> Verdict:
    from celery_worker.app import app

    if settings.CELERY_BROKER_URL.startswith("filesystem:"):
        return "ok", "Files, in the data folder."
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            return "ok", f"{broker.as_uri()} answers."
    except Exception as error:  # Each transport has its own errors, and an unknown one is a KeyError.
        return "problem", f"BROKER_URL cannot be used: {error}"


def _address() -> Verdict:
    address = urlsplit(site_address())
    if address.scheme not in ("http", "https") or not address.hostname or address.path:
        return "problem", "SECONDREAD_URL must be a scheme and a host, such as https://secondread.example.org."
    if address.scheme == "https":
        found = checks.run_checks(tags=[checks.Tags.security], include_deployment_checks=True)
        return ("problem", " ".join(each.msg for each in found)) if found else ("ok", f"{site_address()}, with TLS.")
    if address.hostname in ("localhost", "127.0.0.1", "::1"):
        return "ok", f"{site_address()}, for this machine only."
    return "warning", f"{site_address()} is plain HTTP, so dialogues and passwords cross the network in clear."


def _hardware() -> Verdict:
    gpu = "a GPU" if hardware.has_gpu() else "no GPU that torch can use"
    return "ok", f"{psutil.cpu_count()} cores, {psutil.virtual_memory().total / _GB:.0f} GB of memory, and {gpu}."


def _workers() -> Verdict:
    served = [queue for queue in QUEUES if workers.serving(queue)]
    if run := Run.objects.filter(state__in=Run.ACTIVE).exclude(queue__in=served).first():
        return "problem", f"{run} waits for a worker. Start one with `secondread worker --queues {run.queue}`."
    return ("ok", f"Queues with a worker: {', '.join(served)}.") if served else ("warning", "None is running.")


def _keys() -> Verdict:
    try:
        opened = [keys.unlocked(model) for model in AddedModel.objects.exclude(sealed_key="")]
    except (ModelError, OSError) as error:
        return "problem", str(error)
    return "ok", f"Endpoints' keys that this folder opens: {len(opened)}."


def _adapters() -> Verdict:
    tuned = {run.adapter for run in Run.objects.filter(method=Run.Method.FINETUNE, state=Run.State.DONE)}
    if missing := sorted(tuned - set(adapters.names())):
        return "warning", f"The data folder lacks {listed(missing, 5)}. Every machine needs the same folder."
    return "ok", f"Tuned models: {len(adapters.names())}."
