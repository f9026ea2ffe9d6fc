"""Sample data: corpora that models wrote, studies to rate, a run, an audit, and one study of simulated ratings."""

import random

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from apps.annotation import rating
from apps.annotation.blind import blind_item
from apps.annotation.checklist.audits import create_audit
from apps.annotation.models import Rater, Study
from apps.annotation.protocols import SIDES
from apps.annotation.studies import create_study, set_closed
from apps.corpus import abstracts
from apps.corpus.importing import import_files
from apps.corpus.models import Corpus
from apps.pipeline.runs import create_run
from secondread.agreement.ratings import TIE
from secondread.consort.checklists import built_in
from secondread.formats.bibliography import read_abstracts
from secondread.formats.dialogues import Options
from secondread.formats.source import Source

FIRST_STUDY = "Demo: compare two clinic notes"
_SIMULATED = 4
_SYSTEMS = ["careful-draft", "hasty-draft"]


@transaction.atomic
def install(owner: User) -> Study:
    """Returns the study to rate first. A second call changes nothing."""
    if study := Study.objects.filter(name=FIRST_STUDY).first():
        return study
    _audit(owner)  # First, so that its checker does not wait for the run.
    visits, calls = _corpus("clinic-visits"), _corpus("dispatch-calls")
    simulated = create_study(
        name="Demo: simulated results",
        corpus=visits.name,
        protocol="pairwise",
        systems=_SYSTEMS,
        raters_per_item=_SIMULATED,
        owner=owner,
    )
    _simulate(simulated)
    create_study(
        name="Demo: score French call reports", corpus=calls.name, protocol="likert", systems=_SYSTEMS, owner=owner
    )
    create_run(method="quartz", corpus=visits)
    create_study(
        name="Demo: review French call reports", corpus=calls.name, protocol="review", systems=_SYSTEMS, owner=owner
    )
    first = create_study(name=FIRST_STUDY, corpus=visits.name, protocol="pairwise", systems=_SYSTEMS, owner=owner)
    # Whoever tries the demo is meant to rate and to look around by turns.
    Rater.objects.filter(user=owner, study__corpus__in=(visits, calls)).update(revealed=True)
    return first


def _audit(owner: User) -> None:
    found = read_abstracts([settings.ROOT / "fixtures" / "trial-abstracts.jsonl"])
    corpus = _made_up(abstracts.store(found.abstracts, corpus="demo-trial-abstracts").corpus)
    create_audit(name="Demo: audit trial abstracts", corpus=corpus.name, checklist=built_in(), owner=owner)


def _corpus(name: str) -> Corpus:
    source = Source.read(settings.ROOT / "fixtures" / f"{name}.jsonl")
    return _made_up(import_files([source], corpus=f"demo-{name}", options=Options()).corpus)


def _made_up(corpus: Corpus) -> Corpus:
    corpus.made_up = True
    corpus.save()
    return corpus


def _simulate(study: Study) -> None:
    """Each summary gets a seeded worth, which each rater sees through some noise."""
    questions = list(study.questions.all())
    for number in range(1, _SIMULATED + 1):
        rater = study.raters.create(name=f"Simulated {number}", simulated=True)
        assignment = rating.next_assignment(rater)
        while assignment:
            first, second = (
                len(text) / 100 + random.Random(text).gauss(0, 1) + random.Random(f"{number}{text}").gauss(0, 0.5)
                for text in blind_item(study, assignment).summaries
            )
            answer = TIE if abs(first - second) < 0.2 else SIDES[first < second]
            submission = rating.Submission(assignment.id, assignment.version, {questions[0].name: answer})
            assignment = rating.submit(rater, submission).next
    set_closed(study, True)
