"""Signs a review. Its decision goes through `rating.submit`, like any other judgment, in the same commit."""

from dataclasses import replace

from django.db import transaction
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from apps.annotation import rating
from apps.annotation.answers import Invalid
from apps.annotation.models import Rater
from apps.annotation.protocols import DECISION
from apps.annotation.review import drafts
from apps.annotation.review.models import Review
from apps.annotation.review.sheets import Sheet
from secondread.review.correcting import Corrected
from secondread.review.remaining import uncorrected
from secondread.review.tallying import tally
from secondread.review.terms import Decision
from secondread.review.work import Work


def submit(rater: Rater, submission: rating.Submission, draft: drafts.Draft | None) -> rating.Step:
    """The draft is saved first, so that a refusal loses nothing. Without one, the stored draft is signed."""
    if draft:
        drafts.save(rater, submission.assignment, draft)
    return rating.submit(rater, submission) if submission.skip else _sign(rater, submission, draft)


@transaction.atomic
def _sign(rater: Rater, submission: rating.Submission, draft: drafts.Draft | None) -> rating.Step:
    assignment = drafts.own_assignment(rater, submission.assignment)
    sheet, saved = drafts.last_shown(rater, assignment)
    work, comment = Work(**saved.work), saved.comment if draft else submission.comment or saved.comment
    if draft and drafts.checked(sheet, draft) != (work, comment):  # Nobody signs what they did not see.
        raise drafts.Stale(saved.revision)
    result, decision = sheet.corrected(work), submission.answers.get(DECISION, "")
    _check(decision, sheet, work, result, comment)
    last, stored = assignment.reviews.order_by("version").last(), work.model_dump(mode="json")
    repeated = last and (last.decision, last.work, last.comment) == (decision, stored, comment)
    if last and not repeated and submission.version != assignment.version:
        raise rating.Conflict(_("You have signed this report in another tab. Sign again to make this an amendment."))
    step = rating.submit(rater, replace(submission, comment=comment))
    if repeated:
        return step
    drafts.count_time(saved, now := timezone.now())
    review = Review(
        assignment=assignment,
        version=last.version + 1 if last else 1,
        decision=decision,
        signer=rater.name,
        signed_at=now,
        seconds=round(saved.seconds, 1),
        tally=tally(sheet.parts, work, result, sheet.hints),
        text=result.text,
        sections=[{"key": key, "draft": was, "text": text} for key, (was, text) in result.sections.items()],
        work=stored,
        comment=comment,
        history=saved.history,
    )
    review.digest = review.fingerprint(last.digest if last else "")
    review.save()
    saved.history, saved.comment = [], comment
    saved.save()
    return step


def _check(decision: str, sheet: Sheet, work: Work, result: Corrected, comment: str) -> None:
    changed = result.text != sheet.report
    if decision not in set(Decision):
        raise Invalid(_("Choose a decision: approved, corrected or rejected."))
    if decision == Decision.REJECTED:
        if not (work.marks or comment):
            raise Invalid(_("Say why you reject it: mark a fault, or write a comment."))
    elif not any(text for _draft, text in result.sections.values()):
        raise Invalid(_("Nothing is left of the report. Write it, or reject it."))
    elif left := uncorrected(sheet.report, sheet.parts, work):
        problem = _("A major fault is still in the report: “{quote}”. Correct it, make it minor, or reject the report.")
        if left[0].turn is not None:
            problem = _("A major omission is not made good: “{quote}”. Add it, make it minor, or reject the report.")
        raise Invalid(problem.format(quote=Truncator(left[0].quote or "").chars(80)))
    elif decision == Decision.APPROVED and changed:
        raise Invalid(_("You changed the text. Approve it with corrections, or undo them."))
    elif decision == Decision.CORRECTED and not changed:
        raise Invalid(_("The text is unchanged. Correct it, or approve it as it is."))
