"""Named sets of models, with the parts that each plays."""

from collections.abc import Mapping, Sequence

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.catalogue import naming
from apps.catalogue.models import NAME_LENGTH, ModelPool
from apps.core import sql
from apps.corpus.queries import named
from secondread.errors import UserError
from secondread.quartz.settings import PARTS
from secondread.text import clean

TITLES = {
    "writers": gettext_lazy("Writers"),
    "askers": gettext_lazy("Askers"),
    "responders": gettext_lazy("Responders"),
    "judges": gettext_lazy("Judges"),
}
_PLAYED = {"select": PARTS[1:], "summarise": ("writers",), "judge": ("judges",)}


def parts_played(method: str) -> Sequence[str]:
    return _PLAYED.get(method, PARTS)


def pool_named(name: str) -> ModelPool:
    return named(ModelPool.objects.all(), name, "pool", first_step=_("Build a pool on the Models page first."))


def cast(method: str, models: Sequence[str], pool: str) -> dict[str, list[str]]:
    """Who plays each of a method's parts. A part that nobody plays is absent, and so left to the preset."""
    if pool and models:
        raise UserError(_("Choose a pool or name models, not both."))
    parts = pool_named(pool).parts if pool else dict.fromkeys(PARTS, models)
    found = {part: _distinct(parts[part]) for part in parts_played(method) if parts[part]}
    if pool and not found:
        titles = ", ".join(str(TITLES[part]) for part in parts_played(method))
        raise UserError(
            _("The pool {pool} has no model for this run’s parts: {parts}.").format(pool=pool, parts=titles)
        )
    return found


@transaction.atomic
def save(pool: ModelPool, *, name: str, models: Sequence[str] = (), **parts: Sequence[str]) -> ModelPool:
    """`models` play each part that is not given."""
    name = " ".join(clean(name).split())
    if not 0 < len(name) <= NAME_LENGTH:
        raise UserError(_("A name needs 1 to {most} characters.").format(most=NAME_LENGTH))
    sql.reserve(ModelPool, name)
    if ModelPool.objects.filter(name__iexact=name).exclude(id=pool.id).exists():
        raise UserError(_("There is already a pool named {name}.").format(name=name))
    chosen: Mapping[str, list[str]] = {part: _distinct(parts.get(part, models)) for part in PARTS}
    if not any(chosen.values()):
        raise UserError(_("A pool needs at least one model, with a part to play."))
    pool.name, pool.parts = name, chosen
    pool.save()
    return pool


def describe(pool: ModelPool) -> dict[str, object]:
    return {"id": pool.id, "name": pool.name, **{part: pool.parts[part] for part in PARTS}}


def _distinct(names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(naming.model_named, names)))
