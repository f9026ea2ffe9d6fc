"""The built-in checklists, and the versions of those that users make."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.annotation.definition import template_setting
from apps.consort.models import ChecklistVersion, OwnChecklist
from apps.core import sql
from secondread.consort.checklists import BUILT_IN, Checklist, Criterion, built_in, stock
from secondread.errors import UserError, validated
from secondread.formats.source import Source
from secondread.text import clean, fold, listed


class Unknown(UserError):
    status = 404


class Stale(UserError):
    status = 409


class NotAllowed(UserError):
    status = 403


@dataclass(frozen=True)
class Entry:
    checklist: Checklist
    own: OwnChecklist | None = None
    """None for a built-in one."""

    @property
    def key(self) -> str:
        """In addresses, where a user's name for it might not fit."""
        return str(self.own.id) if self.own else self.checklist.name

    @property
    def title(self) -> str:
        return self.checklist.said("title") or self.checklist.name

    def get_absolute_url(self) -> str:
        return reverse("checklist", args=[self.key])

    def editable(self) -> OwnChecklist:
        if self.own is None:
            raise NotAllowed(_("{name} is built in, so it cannot be changed. Make a copy.").format(name=self.title))
        return self.own

    def removable_by(self, user: User) -> bool:
        return self.own is not None and (user.is_superuser or self.own.creator_id == user.id)

    def described(self) -> dict[str, Any]:
        facts = self.checklist.model_dump(include={"name", "title", "version"})
        return {"key": self.key, **facts, "built_in": self.own is None, "criteria": len(self.checklist.criteria)}


def everything() -> list[Entry]:
    return [*(Entry(built_in(name)) for name in BUILT_IN), *map(_version, OwnChecklist.objects.all())]


def names() -> list[str]:
    return [*BUILT_IN, *OwnChecklist.objects.values_list("name", flat=True)]


def find(name: str) -> Checklist:
    """Its newest version. A built-in one is found without the database."""
    if (key := fold(clean(name))) in BUILT_IN:
        return built_in(key)
    if own := OwnChecklist.objects.filter(key=key).first():
        return _version(own).checklist
    problem = _('There is no checklist "{name}". There are: {names}.')
    raise UserError(problem.format(name=name, names=listed(names(), 30)))


def entry(key: str, version: int = 0) -> Entry:
    if key in BUILT_IN:
        return Entry(built_in(key))
    if key.isdecimal() and len(key) < 19 and (own := OwnChecklist.objects.filter(id=int(key)).first()):
        return _version(own, version)
    raise Unknown(_("There is no such checklist."))


def read(source: Source, name: str = "") -> Checklist:
    return checked(template_setting(source) | ({"name": name} if name else {}), source.name)


def checked(values: Mapping[str, Any], where: str = "") -> Checklist:
    return validated(Checklist, values, where)


@transaction.atomic
def create(checklist: Checklist, *, author: User | None) -> Entry:
    name = " ".join(checklist.name.split())
    sql.reserve(OwnChecklist, fold(name))
    if fold(name) in BUILT_IN or OwnChecklist.objects.filter(key=fold(name)).exists():
        raise UserError(_("There is already a checklist named {name}. Give this one another name.").format(name=name))
    return _add(OwnChecklist.objects.create(name=name, key=fold(name), creator=author), checklist, 1, author)


def copy(original: Checklist, name: str, *, author: User | None) -> Entry:
    """It goes by its new name until it is given a title."""
    return create(validated(Checklist, {"name": name, "criteria": original.criteria}), author=author)


@transaction.atomic
def save(own: OwnChecklist, checklist: Checklist, *, author: User | None) -> Entry:
    """`checklist.version` is the one that was edited, and must still be the newest. Its name stays."""
    latest = _version(OwnChecklist.objects.select_for_update().get(id=own.id))
    before = latest.checklist
    earlier = {criterion.code: criterion for criterion in before.criteria}
    criteria = tuple(revised(earlier.get(each.code), each) for each in checklist.criteria)
    after = _retranslated(before, checklist).model_copy(update={"name": own.name, "criteria": criteria})
    if after.model_copy(update={"version": before.version}) == before:  # As when a save is sent twice.
        return latest
    if checklist.version != before.version:
        problem = _("Nothing was saved, as you edited version {yours} and the newest is version {newest}.")
        raise Stale(problem.format(yours=checklist.version, newest=before.version))
    return _add(own, after, before.version + 1, author)


def upload(source: Source, name: str = "", *, author: User | None) -> Entry:
    """Under the name of a stored checklist, it is that one's next version."""
    checklist = read(source, name)
    own = OwnChecklist.objects.filter(key=fold(checklist.name)).first()
    return save(own, checklist, author=author) if own and not name else create(checklist, author=author)


def remove(found: Entry, user: User) -> None:
    own = found.editable()
    if not found.removable_by(user):
        raise NotAllowed(_("Only its creator or an administrator can remove a checklist."))
    own.delete()


def revised(before: Criterion | None, after: Criterion) -> Criterion:
    """Without what an edit has made untrue: a field's translations, the experts' κ, and the old rule's items."""
    if before is None:
        return after
    changes: dict[str, Any] = {}
    if after.question != before.question and after.kappa == before.kappa:
        changes["kappa"] = None
    if after.rule and after.rule != before.rule and after.items == before.items:
        changes["items"] = tuple(stock()[after.rule].get("items", ()))
    return _retranslated(before, after).model_copy(update=changes)


def _retranslated(before: Checklist | Criterion, after: Any) -> Any:
    """A translation goes if its field has changed and it has not."""
    translations = {
        language: kept
        for language, own in after.translations.items()
        if (
            kept := {
                field: text
                for field, text in own.items()
                if getattr(after, field, None) == getattr(before, field, None)
                or text != before.translations.get(language, {}).get(field)
            }
        )
    }
    return after.model_copy(update={"translations": translations})


def _add(own: OwnChecklist, checklist: Checklist, number: int, author: User | None) -> Entry:
    checklist = checklist.model_copy(update={"name": own.name, "version": number})
    ChecklistVersion.objects.create(checklist=own, number=number, body=checklist.model_dump(mode="json"), author=author)
    return Entry(checklist, own)


def _version(own: OwnChecklist, number: int = 0) -> Entry:
    """The newest, unless one is named."""
    if found := (own.versions.filter(number=number) if number else own.versions.all()).first():
        return Entry(Checklist(**found.body), own)
    raise Unknown(_("{name} has no version {number}.").format(name=own.name, number=number))
