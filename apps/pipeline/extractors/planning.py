"""Turns a request into an `extractor` run. Its selections are the dialogues that it is tested on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from apps.corpus.models import Corpus, Document, Summary
from apps.pipeline.experiments.models import Experiment
from apps.pipeline.experiments.planning import FEWEST_REFERENCES, references
from apps.pipeline.meetings import trained
from apps.pipeline.models import Run
from secondread import splits
from secondread.errors import UserError, validated
from secondread.meetings.extractors import Kind
from secondread.records import Dialogue, is_test_split
from secondread.text import digest

_OWN = ("kind", "language")
OPTIONS = (*_OWN, *dict.fromkeys(name for each in trained.LIBRARIES.values() for name in each.Settings.model_fields))


def plan(
    corpus: Corpus, documents: QuerySet[Document], models: Sequence[str], limit: int | None, options: Mapping[str, Any]
) -> tuple[Run, list[int]]:
    """The run with its experiment, both unsaved, and the dialogues to test on. `limit` is of those to learn from."""
    if models:
        raise UserError(_("An extractor run takes no model. The discourse extractor has an encoder setting."))
    dialogues = _dialogues(corpus, documents)
    kind, teaching = _teaching(corpus, dialogues, str(options.get("kind") or "").strip().lower())
    settings = validated(trained.LIBRARIES[kind].Settings, {k: v for k, v in options.items() if k not in _OWN})
    roles = _roles(teaching, settings.seed)
    test, roles["train"] = roles.pop("test"), roles["train"][:limit]
    if not test or not roles["train"]:
        problem = _("{corpus} has too few different dialogues to both train and test an extractor.")
        raise UserError(problem.format(corpus=corpus))
    language = Counter(teaching[id_].language for id_ in roles["train"]).most_common(1)[0][0]
    own = {"kind": kind.value, "language": language} | settings.model_dump(mode="json")
    run = Run(corpus=corpus, method=Run.Method.EXTRACTOR, settings=own, queue="cpu")
    named = {splits.role_of(each.split) for each in teaching.values()}
    run.experiment = Experiment(roles=roles, drawn=[role for role in ("dev", "test") if role not in named])
    run.fingerprint = digest(run.method, run.settings, roles, test)
    return run, test


def _dialogues(corpus: Corpus, documents: QuerySet[Document]) -> dict[int, Dialogue]:
    texts = dict(Summary.objects.filter(system__in=references(corpus)).values_list("document", "text"))
    return {each.id: each.record({"reference": texts.get(each.id, "")}) for each in documents}


def _teaching(corpus: Corpus, dialogues: Mapping[int, Dialogue], named: str) -> tuple[Kind, dict[int, Dialogue]]:
    """Unless it is named, the kind is the one that the corpus can teach."""
    if not (kinds := [kind for kind in trained.LIBRARIES if named in ("", kind)]):
        problem = _('"{name}" is not an extractor that is trained. Choose among {known}.')
        raise UserError(problem.format(name=named, known=", ".join(trained.LIBRARIES)))
    able, lacks = [], []
    for kind in kinds:
        own = {id_: each for id_, each in dialogues.items() if trained.LIBRARIES[kind].teaches(each)}
        # A test split may have no answers, and so no role. Copies of its dialogues must still not be learnt.
        barred = {digest(each.turns) for id_, each in dialogues.items() if is_test_split(each.split) and id_ not in own}
        own = {id_: each for id_, each in own.items() if not barred or digest(each.turns) not in barred}
        if (count := sum(splits.role_of(each.split) == "train" for each in own.values())) >= FEWEST_REFERENCES:
            able.append((kind, own))
        lacks += [trained.needs(kind), _("{corpus} has {count}.").format(corpus=corpus, count=count)]
    if len(able) > 1:
        raise UserError(_("{corpus} can train either extractor. Set kind to graph or discourse.").format(corpus=corpus))
    if not able:
        raise UserError(" ".join(lacks))
    return able[0]


def _roles(dialogues: Mapping[int, Dialogue], seed: int) -> dict[str, list[int]]:
    """As a meeting run with this seed draws them, so that its test meetings are new to the extractor too."""
    entries = [splits.Entry(digest(each.turns), each.split, each.label, True) for each in dialogues.values()]
    if "test" not in (roles := splits.roles(entries, seed)):  # No two share a label, and each label keeps one.
        roles = splits.roles([entry._replace(label="") for entry in entries], seed)
    given = list(zip(dialogues, roles, strict=True))
    return {role: [id_ for id_, its in given if its == role] for role in ("train", "dev", "test")}
