"""Decides which dialogues a run learns from, which it summarises, and with what model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from apps.catalogue import naming
from apps.corpus import queries
from apps.corpus.models import Corpus, Document, Summary, System
from apps.pipeline.experiments.models import Experiment
from apps.pipeline.models import Run
from secondread import splits
from secondread.errors import UserError
from secondread.formats.languages import language_name
from secondread.quartz.settings import PRESETS, default_preset
from secondread.records import is_reference, is_test_split
from secondread.text import digest

FEWEST_REFERENCES = 10
_FIELDS = ("id", "split", "label", "language", "referenced", "stored")


@dataclass(frozen=True)
class Division:
    held_out: bool
    """Whether there is enough to train on. A model is then tested only on dialogues that it never saw."""
    wanted: list[int]
    roles: dict[str, list[int]]
    drawn: list[str]
    copies: int
    labels: list[str]
    """Those of the training dialogues."""
    language: str

    def writer(self, models: Sequence[str], defaults: Mapping[str, str], queue: str, *, to_train: bool) -> str:
        """`defaults` are the models to train, by language."""
        if models:
            return naming.model_named(models[0])
        if to_train and self.language in defaults:
            return defaults[self.language]
        if preset := default_preset(self.language, gpu=queue == "gpu"):
            return PRESETS[preset].settings.writers[0]
        problem = _("No preset suits {language}. Name models that do, such as Qwen/Qwen3-4B.")
        raise UserError(problem.format(language=language_name(self.language)))

    def run(self, corpus: Corpus, method: str, settings: dict[str, Any], queue: str) -> Run:
        """With its experiment. Neither is saved."""
        run = Run(corpus=corpus, method=method, settings=settings | {"language": self.language}, queue=queue)
        run.versions = {"added": pins} if (pins := naming.pin(settings["writers"])) else {}
        run.experiment = Experiment(roles=self.roles, drawn=self.drawn, copies=self.copies)
        run.fingerprint = digest(run.method, run.settings, run.versions, self.roles, self.wanted)
        return run


def divide(
    corpus: Corpus,
    documents: QuerySet[Document],
    *,
    split: str,
    limit: int | None,
    seed: int,
    must_train: bool,
    may_train: bool = True,
    stored: Sequence[System] = (),
) -> Division:
    """With `stored` systems, only dialogues that have a summary by one are wanted."""
    rows = list(documents.annotate(referenced=_has(references(corpus)), stored=_has(stored)).values(*_FIELDS))
    held_out = may_train and sum(r["referenced"] and not is_test_split(r["split"]) for r in rows) >= FEWEST_REFERENCES
    if must_train and may_train and not held_out:
        problem = _("Training needs {count} dialogues with a reference summary, outside any test split.")
        raise UserError(problem.format(count=FEWEST_REFERENCES))
    roles = _roles(documents, rows, seed) if held_out else _own_roles(rows)
    wanted = _wanted(corpus, rows, roles, split or "test" * held_out, stored=bool(stored))[:limit]
    if not wanted:
        raise UserError(_("{corpus} has no dialogues to run on.").format(corpus=corpus))
    named = {splits.role_of(row["split"]) for row in rows}
    return Division(
        held_out,
        wanted,
        {role: [row["id"] for row, its in zip(rows, roles, strict=True) if its == role] for role in ("train", "dev")},
        [role for role in ("dev", "test") if held_out and role not in named],
        roles.count(None),
        sorted({row["label"] for row, role in zip(rows, roles, strict=True) if role == "train"} - {""}),
        Counter(row["language"] for row in rows).most_common(1)[0][0],
    )


def references(corpus: Corpus) -> list[System]:
    return [system for system in corpus.systems.all() if is_reference(system.name)]


def _has(systems: Sequence[System]) -> Exists:
    return Exists(Summary.objects.filter(document=OuterRef("id"), system__in=systems))


def _roles(documents: QuerySet[Document], rows: Sequence[Mapping[str, Any]], seed: int) -> Sequence[str | None]:
    texts = {id_: digest(turns) for id_, turns in documents.values_list("id", "turns").iterator()}
    return splits.roles([splits.Entry(texts[r["id"]], r["split"], r["label"], r["referenced"]) for r in rows], seed)


def _own_roles(rows: Sequence[Mapping[str, Any]]) -> Sequence[str]:
    return ["test" if is_test_split(row["split"]) else "train" for row in rows]


def _wanted(
    corpus: Corpus, rows: Sequence[Mapping[str, Any]], roles: Sequence[str | None], split: str, *, stored: bool
) -> list[int]:
    """`split` is a role, or a split of the corpus that the summariser does not learn from."""
    by_role, name = split in set(roles) - {"train"}, queries.split_named(corpus, split)
    chosen = [
        (row["id"], role)
        for row, role in zip(rows, roles, strict=True)
        if role and (row["stored"] or not stored)
        if not split or (role == split if by_role else row["split"] == name)
    ]
    if "dev" in roles and any(role == "train" for _id, role in chosen):
        raise UserError(_('The summariser learns from "{split}". Choose dev or test.').format(split=split))
    return [id_ for id_, _role in chosen]
