"""The versions of each task's prompts."""

from dataclasses import asdict

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.core import sql
from apps.pipeline.models import Prompt
from secondread import prompts
from secondread.errors import UserError

TITLES = {
    "everyday": gettext_lazy("Everyday dialogue"),
    "clinical": gettext_lazy("Clinical note for a given section"),
    "dispatch": gettext_lazy("French dispatch report, in ten sections"),
}


def current(task: str) -> Prompt:
    """The newest version. Until someone edits a task, it follows the built-in prompts."""
    if task not in prompts.TASKS:
        raise UserError(
            _('"{name}" is not a task. Choose among {known}.').format(name=task, known=", ".join(prompts.TASKS))
        )
    latest = Prompt.objects.filter(task=task).first()
    return latest if latest and not latest.built_in else save(task, prompts.built_in(task))


@transaction.atomic
def save(task: str, body: prompts.Task, *, author: User | None = None) -> Prompt:
    sql.reserve(Prompt, task)
    latest = Prompt.objects.filter(task=task).first()
    if latest and latest.body == asdict(body):
        return latest
    return Prompt.objects.create(
        task=task,
        version=latest.version + 1 if latest else 1,
        body=asdict(body),
        built_in=body == prompts.built_in(task),
        author=author,
    )
