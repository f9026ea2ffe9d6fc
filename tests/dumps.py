"""Backups of earlier schemas, with made-up data in every table. `make dump` adds one."""

import json
from pathlib import Path

from apps.annotation.models import Study
from apps.corpus.models import Corpus

FOLDER = Path(__file__).parent / "data" / "dumps"
EXPORTS = "exports.json"
"""In each dump: what the version that made it gave its users."""
UNUSED = {"auth_group", "auth_group_permissions", "auth_user_groups", "auth_user_user_permissions"}
"""Django's own, which the app never fills."""


def exports(command):
    asked = [("export", "--corpus", corpus.name) for corpus in Corpus.objects.all()]
    asked += [("study", what, study.name) for study in Study.objects.all() for what in ("export", "definition")]
    return {" ".join(arguments): json.loads(command(*arguments, "--json")) for arguments in asked}
