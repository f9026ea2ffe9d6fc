"""Every model that the Models page shows: added ones, then tuned ones, then the presets'."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.catalogue import adding, naming, trials, tuned
from apps.catalogue.models import AddedModel, Trial
from secondread.engines.hub import short_name
from secondread.errors import UserError
from secondread.quartz.settings import PRESETS
from secondread.text import clean


class NotListed(UserError):
    status = 404


@dataclass(frozen=True)
class Listed:
    name: str
    kind: str
    """An added model's, or else "tuned" or "preset"."""
    added: AddedModel | None
    trial: Trial | None

    @property
    def title(self) -> str:
        return short_name(self.name)

    @property
    def url(self) -> str:
        return reverse("model", args=[self.name])

    @property
    def presets(self) -> list[str]:
        return [name for name, preset in PRESETS.items() if self.name in preset.settings.models]

    @property
    def result(self) -> trials.TrialResult | None:
        return trials.TrialResult(**self.trial.result) if self.trial and self.trial.result else None

    def editable(self) -> AddedModel:
        if self.added is None:
            raise UserError(_("{name} was not added here, so it cannot be changed or removed.").format(name=self.name))
        return self.added


def everything() -> list[Listed]:
    last = trials.last_trials()
    return [
        *(Listed(model.name, model.kind, model, last.get(model.name)) for model in AddedModel.objects.all()),
        *(Listed(name, "tuned", None, last.get(name)) for name in tuned.names()),
        *(Listed(name, "preset", None, last.get(name)) for name in naming.of_presets()),
    ]


def find(name: str) -> Listed:
    wanted = clean(name).casefold()
    if found := next((each for each in everything() if wanted in (each.name.casefold(), each.title.casefold())), None):
        return found
    raise NotListed(_("No model has that name. Add it first."))


def describe(model: Listed, user: User | None) -> dict[str, Any]:
    """Never the key. Its settings are for those who may change them."""
    added, trial = model.added, model.trial
    settings: dict[str, Any] | None = None
    if added and adding.may_manage(added.kind, user):
        own = ("served_model", "concurrency", "timeout") if added.is_endpoint else ("engine",)
        settings = {name: getattr(added, name) for name in ("source", *own)}
    return {
        "name": model.name,
        "kind": model.kind,
        "host": added.host or None if added else None,
        "remote": bool(added and added.is_remote),
        "has_key": bool(added and added.sealed_key),
        "presets": model.presets,
        "settings": settings,
        "test": trial and {"state": trial.state, "at": trial.seen_at, "error": trial.error, "result": trial.result},
    }
