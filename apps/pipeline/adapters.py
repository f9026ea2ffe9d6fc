"""What runs mean for the catalogue: they make tuned models, and an endpoint stays while one is using it."""

import io
import shutil
import zipfile
from typing import Any

from django.apps import apps
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.utils.translation import gettext as _

from apps.catalogue import tuned
from apps.catalogue.models import AddedModel, Trial
from apps.catalogue.naming import Pins
from apps.catalogue.tuned import MARK, folder
from secondread.engines.hub import ADAPTER_FILES, short_name
from secondread.errors import UserError
from secondread.text import listed


def name_for(base: str, run_id: int) -> str:
    return f"{short_name(base).partition(MARK)[0][:150]}{MARK}{run_id}"


def names() -> list[str]:
    return tuned.names(folder(""))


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
    Trial.objects.filter(model=name).delete()


@receiver(pre_delete, sender=AddedModel)
def _keep_while_in_use(instance: AddedModel, **signal: Any) -> None:
    """A run has pinned all that it needs of a local model, but reads an endpoint's address and key as it goes."""
    run = apps.get_model("pipeline", "Run")  # Its module imports this one.
    using = [str(each) for each in run.objects.filter(state__in=run.ACTIVE) if instance.name in pins(each)]
    if instance.is_endpoint and using:
        problem = _("{name} is in use: {runs}. Cancel that work or let it finish, then remove the endpoint.")
        raise UserError(problem.format(name=instance.name, runs=listed(using, 5)))


def pins(run: Any) -> Pins:
    """They are among its versions, so a run that copies those, as a recomputation does, is held to them too."""
    return run.versions.get("added", {})
