"""What a model's name stands for.

A run pins what each added model is when it is queued, and from then on finds its models through those pins alone. So
no later edit can send its dialogues anywhere else, and a name that it did not pin is never an endpoint.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from apps.catalogue import keys, tuned
from apps.catalogue.models import AddedModel, ModelPool
from apps.core import acting
from secondread.engines import hub
from secondread.engines.base import ModelError
from secondread.engines.pool import Model
from secondread.errors import UserError
from secondread.quartz.settings import PRESETS
from secondread.text import clean

Pins = Mapping[str, Mapping[str, Any]]
"""By name. Any researcher can read them, so an endpoint's has neither key nor path."""


def added(name: str) -> AddedModel | None:
    return AddedModel.objects.filter(name__iexact=clean(name)).first()


def model_named(name: str) -> str:
    """As a run stores it: an added or tuned model's name, a folder's absolute path, or a name on the hub."""
    name = without_hub_address(name.strip())
    if "://" in name:  # It is not repeated, as it may hold a key.
        raise UserError(_("A URL is not a model’s name. An administrator can add it as an endpoint, under Models."))
    if model := added(name):
        return model.name
    if name in tuned.names():
        return name
    check_folder(name)
    name = hub.full_name(name)
    # Pages show the presets' models without their publisher.
    return next((model for model in of_presets() if hub.short_name(model).casefold() == name.casefold()), name)


def check_folder(name: str) -> None:
    """A researcher can name only a folder that an administrator has added. The refusal does not say if it exists."""
    name = name.strip()
    if acting.holds_the_server() or not (
        name.startswith(("/", "~", ".")) or ".." in name or hub.full_name(name) != name
    ):
        return
    known = [*AddedModel.objects.values_list("source", flat=True), *(str(tuned.folder(each)) for each in tuned.names())]
    if name not in known and not any(name in pool.members for pool in ModelPool.objects.all()):
        raise UserError(
            _("Only an administrator can name a folder of the server. Ask for it to be added under Models.")
        )


def of_presets() -> list[str]:
    return list(dict.fromkeys(model for preset in PRESETS.values() for model in preset.settings.models))


def without_hub_address(name: str) -> str:
    """People copy a model's name from the browser's address bar."""
    page = re.sub(r"^(https?://)?(www\.)?(huggingface|hf)\.co/", "", name)
    return name if page == name else "/".join(page.partition("?")[0].strip("/").split("/")[:2])


def weights_to_tune(name: str) -> str:
    """An adapter records its base model, under a name that must mean something outside this installation."""
    if (model := added(name)) is None:
        return name
    if model.is_endpoint:
        problem = _("{name} is an endpoint, which cannot be fine-tuned. Name a Hugging Face model or a folder.")
        raise UserError(problem.format(name=name))
    return model.source


def pin(names: Iterable[str]) -> Pins:
    return {model.name: _pin(model) for model in AddedModel.objects.filter(name__in=set(names))}


def locate(name: str, pins: Pins) -> Model:
    if (pinned := pins.get(name)) is None:
        return replace(hub.locate(str(tuned.folder(name)) if name in tuned.names() else name), name=name)
    if "source" in pinned:
        return replace(hub.locate(pinned["source"], pinned["engine"]), name=name)
    model = AddedModel.objects.filter(name=name, kind=AddedModel.Kind.ENDPOINT).first()
    if model is None or model.endpoint().revision != pinned["revision"]:
        problem = _(
            "This run was set to use {name} at {host}. That endpoint has since been changed or removed, so nothing"
            " more was sent. Start a new run, or have an administrator put it back as it was."
        )
        raise ModelError(problem.format(name=name, host=pinned["host"]))
    return keys.unlocked(model)


def _pin(model: AddedModel) -> dict[str, Any]:
    if not model.is_endpoint:
        return {"source": model.source, "engine": model.engine}
    encrypted, revision = model.source.lower().startswith("https:"), model.endpoint().revision
    return {"host": model.host, "remote": model.is_remote, "encrypted": encrypted, "revision": revision}
