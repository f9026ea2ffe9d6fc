"""The routes of annotators and adjudicators."""

from dataclasses import asdict, fields
from typing import Any

from django.http import Http404
from rest_framework import serializers
from rest_framework.decorators import api_view, authentication_classes, permission_classes
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation import adjudication, blind, crowd, rating
from apps.annotation.access import Right
from apps.annotation.api.guard import study_route
from apps.annotation.checklist import exposure
from apps.annotation.design import design_of
from apps.annotation.models import Assignment, OpenLink, Rater
from apps.annotation.review import api as review_api
from apps.annotation.review import signing
from apps.core import audit
from apps.core.api import paginated, validated


class AnswerField(serializers.CharField):
    """A list, such as the places `[2, 1, 2]`, stands for its parts with spaces between."""

    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(" ".join(map(str, data)) if isinstance(data, list) else data)


class SubmissionSerializer(serializers.Serializer):
    assignment = serializers.IntegerField(min_value=0, max_value=2**63 - 1, help_text="The item's.")
    version = serializers.IntegerField(default=0, help_text="The item's.")
    answers = serializers.DictField(
        child=AnswerField(),
        default=dict,
        help_text="By question. A preference is `A`, `B` or `tie`; a score is its point or `na`; a ranking is each "
        "summary's place, as in `[2, 1, 2]`; a choice of the best is the sides chosen, as in `A C`; a "
        "criterion of an audit is `yes`, `no` or `na`.",
    )
    comment = serializers.CharField(default="", allow_blank=True)
    skip = serializers.BooleanField(default=False, help_text="In place of `answers`.")


class RatingSerializer(SubmissionSerializer, review_api.WorkSerializer):
    pass


class ParticipantSerializer(serializers.Serializer):
    participant = serializers.CharField(help_text="Their id on the platform.")


@audit.unlogged
@study_route(Right.RATE, "GET", "POST")
def rate(request: Request, rater: Rater) -> Response:
    if request.method != "POST":
        return Response(_next(rater, rating.next_assignment(rater)))
    data = validated(RatingSerializer, request)
    submission = rating.Submission(**{field.name: data[field.name] for field in fields(rating.Submission)})
    if rater.study.is_review:
        saved, following = signing.submit(rater, submission, review_api.draft_of(data))
    else:
        saved, following = rating.submit(rater, submission)
    design, feedback = design_of(rater.study), None
    if rating.is_practice(design, saved):
        feedback = asdict(blind.feedback(design, saved, rating.stored_judgments(saved)))
    return Response(_next(rater, following) | {"feedback": feedback})


@study_route(Right.RATE, "POST")
def open_verdicts(request: Request, rater: Rater, assignment_id: int) -> Response:
    own = exposure.open_verdicts(rater, assignment_id)
    return Response(blind.described(rater.study, own) | exposure.described(exposure.in_view(rater.study, own)))


@study_route(Right.RATE, "POST")
def consent(request: Request, rater: Rater) -> Response:
    rating.consent(rater)
    return Response(_next(rater, rating.next_assignment(rater)))


@api_view(["POST"])
@authentication_classes([])
@permission_classes([])
def join_crowd(request: Request, secret: str) -> Response:
    if (link := OpenLink.find(secret)) is None:
        raise Http404
    _, token = crowd.admit(link, **validated(ParticipantSerializer, request))
    return Response({"study": link.study_id, "token": token}, status=201)


@study_route(Right.ADJUDICATE, "GET")
def disputes(request: Request, viewer: Rater) -> Response:
    return paginated(request, adjudication.disputes(viewer.study), asdict)


@study_route(Right.ADJUDICATE, "GET", "POST")
def adjudicate(request: Request, viewer: Rater) -> Response:
    if request.method == "POST":
        adjudication.settle(viewer, rating.Submission(**validated(SubmissionSerializer, request)))
        audit.note(action=audit.Action.VIEWED)  # The next case. The settling has a line of its own.
    return Response(adjudication.described(viewer.study, adjudication.next_case(viewer.study)))


@study_route(Right.ADJUDICATE, "GET")
def dispute(request: Request, viewer: Rater, item_id: int) -> Response:
    if (case := adjudication.case(viewer.study, item_id)) is None:
        raise Http404
    return Response(adjudication.described(viewer.study, case))


def _next(rater: Rater, assignment: Assignment | None) -> dict[str, Any]:
    design = design_of(rater.study)
    return blind.described(rater.study, assignment) | {
        **exposure.described(exposure.in_view(rater.study, assignment) if assignment else None),
        "review": review_api.described(rater, assignment) if assignment and rater.study.is_review else None,
        "why_nothing": None if assignment else blind.why_nothing(rater),
        "consent": design.consent if rating.owes_consent(rater) else None,
        "completion_code": None if assignment else blind.completion_code(rater) or None,
        "progress": asdict(blind.progress(rater)),
    }
