"""Adds, changes and removes models. A `user` of None is the command line, whose user holds the data folder."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, Field, SecretStr

from apps.catalogue import keys, naming, tuned
from apps.catalogue.models import NAME_LENGTH, AddedModel, ModelPool, Trial
from apps.core import sql
from secondread.engines import hardware, hub
from secondread.engines.endpoint import Endpoint
from secondread.errors import UserError, validated
from secondread.records import is_reference
from secondread.text import clean, listed

Kind = AddedModel.Kind
_NAME = re.compile(rf"\w[\w .:@+-]{{0,{NAME_LENGTH - 1}}}")
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_LOCAL, _SERVED = {"engine"}, {"served_model", "key", "concurrency", "timeout"}


class NotAllowed(UserError):
    status = 403


class ModelChanges(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    source: str = Field("", max_length=2000, description="A hub name, a folder's absolute path, or an endpoint's URL.")
    engine: AddedModel.Engine = Field(AddedModel.Engine.AUTO, description="For a hub name or a folder.")
    served_model: str = Field("", max_length=200, description="The name that an endpoint's server knows it by.")
    key: SecretStr = Field(
        default_factory=lambda: SecretStr(""), description="Empty for none. It is dropped if the URL's host changes."
    )
    concurrency: int = Field(Endpoint.concurrency, ge=1, le=256, description="The most requests at once.")
    timeout: int = Field(int(Endpoint.timeout), ge=1, le=3600, description="Seconds for one request.")


class NewModel(ModelChanges):
    """Its kind follows from its `source`."""

    name: str = Field("", description="What runs call it. Default: the last part of its own name.")


def kind_of(source: str, *, served: bool) -> str:
    """One with a served model is meant as an endpoint, even if its URL lacks the http://."""
    if "://" in naming.without_hub_address(source := source.strip()) or served:
        return Kind.ENDPOINT
    return Kind.FOLDER if source.startswith(("/", "~", ".")) else Kind.HUB


def may_manage(kind: str, user: User | None) -> bool:
    return kind == Kind.HUB or user is None or user.is_superuser


def check_may_manage(kind: str, user: User | None) -> None:
    if not may_manage(kind, user):
        raise NotAllowed(
            _("Only an administrator can add, change, test or remove an endpoint.")
            if kind == Kind.ENDPOINT
            else _("Only an administrator can add, change or remove a folder of the server.")
        )


@transaction.atomic
def add(values: Any, *, kind: str = "", user: User | None) -> AddedModel:
    given = validated(NewModel, values)
    model = AddedModel(name=given.name, kind=kind or kind_of(given.source, served=bool(given.served_model)))
    check_may_manage(model.kind, user)
    _fill(model, given)
    sql.reserve(AddedModel, name := given.name or hub.short_name(model.served_model or model.source))
    model.name = _free_name(name)
    model.save()
    return model


@transaction.atomic
def change(model: AddedModel, values: Any, *, user: User | None) -> None:
    check_may_manage(model.kind, user)
    _fill(model, validated(ModelChanges, values))
    model.save()
    Trial.objects.filter(model=model.name).delete()


@transaction.atomic
def remove(model: AddedModel, *, user: User | None) -> None:
    """The runs' app also refuses while an endpoint is in use. A local model's files stay where they are."""
    check_may_manage(model.kind, user)
    if holding := [pool.name for pool in ModelPool.objects.all() if model.name in pool.members]:
        problem = _("{name} is in a pool ({pools}). Take it out of there first.")
        raise UserError(problem.format(name=model.name, pools=listed(holding)))
    model.delete()
    Trial.objects.filter(model=model.name).delete()


def _fill(model: AddedModel, given: ModelChanges) -> None:
    if misplaced := given.model_fields_set & (_LOCAL if model.is_endpoint else _SERVED):
        problem = _("The setting {name} does not apply to this kind of model.")
        raise UserError(problem.format(name=min(misplaced)))
    for name in given.model_fields_set & {"engine", "served_model", "concurrency", "timeout"}:
        setattr(model, name, getattr(given, name))
    source = given.source.strip() or model.source
    if model.is_endpoint:
        _fill_endpoint(model, source, given)
    elif "engine" in given.model_fields_set and model.engine == AddedModel.Engine.VLLM and not hardware.has_vllm():
        problem = _("vLLM is not installed. Run `pip install -e '.[vllm]'` in the checkout, or choose another engine.")
        raise UserError(problem)
    else:
        model.source = _folder(source) if model.kind == Kind.FOLDER else _hub_name(source)


def _fill_endpoint(model: AddedModel, url: str, given: ModelChanges) -> None:
    before, model.source = model.source, url
    endpoint = model.endpoint(given.key.get_secret_value())  # It checks the values, and tidies them.
    model.source, model.served_model = endpoint.url, endpoint.model
    # A key is never sent to a server that it was not entered for.
    if "key" in given.model_fields_set or urlsplit(before.lower())[:2] != urlsplit(endpoint.url.lower())[:2]:
        model.sealed_key = keys.sealed(endpoint.key)


def _folder(source: str) -> str:
    folder = hub.full_name(source)
    if "://" in source or not source.startswith(("/", "~")):
        raise UserError(_("Give the folder’s full path, such as /srv/models/my-model."))
    if not os.path.isdir(folder):  # noqa: PTH112  # Unlike pathlib's, it never raises on an odd name.
        raise UserError(_("There is no folder {path} on the server. Check the path.").format(path=source))
    return folder


def _hub_name(source: str) -> str:
    name = naming.without_hub_address(source)
    if not _HUB_NAME.fullmatch(name) or hub.full_name(name) != name:
        raise UserError(_("Give a name as Hugging Face shows it, such as Qwen/Qwen3-4B."))
    return name


def _free_name(name: str) -> str:
    name = " ".join(clean(name).split())
    if not _NAME.fullmatch(name):
        problem = _("Give the model a name of up to {most} letters, digits, spaces and . : @ + - _")
        raise UserError(problem.format(most=NAME_LENGTH))
    if re.search(rf"{tuned.MARK}\d+$", name):
        raise UserError(_("Names like {name} are kept for the models tuned here. Give it another.").format(name=name))
    if is_reference(name):
        problem = _("Summaries named {name} would pass for people’s references. Give the model another name.")
        raise UserError(problem.format(name=name))
    if naming.added(name):
        raise UserError(_("There is already a model named {name}. Give this one another name.").format(name=name))
    return name
