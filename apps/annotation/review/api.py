"""Reviews over HTTP. They are fetched and signed through `rate/`, like any other item."""

from typing import Any

from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation.access import Right
from apps.annotation.answers import Invalid
from apps.annotation.api.guard import study_route
from apps.annotation.models import Assignment, Rater, Study
from apps.annotation.review import drafts, pages, signed, training
from apps.core import audit
from apps.core.api import paginated_together, validated
from secondread import errors
from secondread.review.work import Work


class WorkSerializer(serializers.Serializer):
    work = serializers.DictField(
        required=False, help_text="Review: a `Work`, with all edits and marks so far. Left out, the saved draft stands."
    )
    revision = serializers.IntegerField(
        default=0, min_value=0, max_value=2**31 - 2, help_text="Review: that of the draft that `work` started from."
    )


class DraftSerializer(WorkSerializer):
    assignment = serializers.IntegerField(min_value=0, max_value=2**63 - 1, help_text="The item's.")
    work = serializers.DictField(help_text="A `Work`, with all edits and marks so far.")
    comment = serializers.CharField(default="", allow_blank=True)


def draft_of(data: dict[str, Any]) -> drafts.Draft | None:
    if "work" not in data:
        return None
    try:
        return drafts.Draft(errors.validated(Work, data["work"], "work"), data["comment"], data["revision"])
    except errors.UserError as error:
        raise Invalid(str(error)) from error


def described(rater: Rater, assignment: Assignment) -> dict[str, Any]:
    sheet, saved = drafts.open_sheet(rater, assignment)
    sections = [
        {key: section[key] for key in ("key", "title", "missing")}
        | {"sentences": [{k: s[k] for k in ("number", "start", "end", "text", "turns")} for s in section["sentences"]]}
        for section in sheet.sections()
    ]
    draft = {"work": Work(**saved.work).model_dump(mode="json"), "comment": saved.comment, "revision": saved.revision}
    return {"sections": sections, "hints": list(sheet.prompts())} | draft


@audit.unlogged
@study_route(Right.RATE, "POST")
def save_draft(request: Request, rater: Rater) -> Response:
    _reviewed(rater)
    data = validated(DraftSerializer, request)
    return Response({"revision": drafts.save(rater, data["assignment"], draft_of(data) or drafts.Draft(Work()))})


@study_route(Right.MANAGE, "GET", summaries=True)
def review_list(request: Request, owner: Rater) -> Response:
    study = _reviewed(owner)
    return paginated_together(request, signed.counting(study), lambda page: list(signed.records(study, page)))


export = study_route(Right.MANAGE, "GET", summaries=True)(pages.export)


@study_route(Right.MANAGE, "GET", "POST", summaries=True)
def training_set(request: Request, owner: Rater) -> Response:
    study = _reviewed(owner)
    system = training.store(study).name if request.method == "POST" else None
    return Response(training.training_set(study).as_json() | {"system": system})


def _reviewed(rater: Rater) -> Study:
    if not rater.study.is_review:
        raise Http404
    return rater.study
