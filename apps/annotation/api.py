"""Studies over HTTP. The last part of a personal link works as a token, with that link's role in its study."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import wraps
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework import exceptions, serializers
from rest_framework.decorators import api_view, authentication_classes, permission_classes
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation import blind, people, rating, results, studies
from apps.annotation.access import Right, allowed
from apps.annotation.models import Assignment, Invitation, Question, Rater
from apps.annotation.views import results as result_views
from apps.core.api import paginated, validated
from apps.core.authentication import TokenAuthentication
from apps.core.home import site_address
from apps.core.web import researcher
from apps.corpus.queries import corpus_named

Route = Callable[..., HttpResponseBase]


class StudySerializer(serializers.Serializer):
    name = serializers.CharField()
    corpus = serializers.CharField()
    protocol = serializers.CharField()
    systems = serializers.ListField(child=serializers.CharField())
    raters_per_item = serializers.IntegerField(required=False)
    tie = serializers.BooleanField(default=True)
    criteria = serializers.ListField(child=serializers.CharField(), required=False)
    split = serializers.CharField(required=False, allow_blank=True)
    instructions = serializers.CharField(required=False, allow_blank=True)


class InviteSerializer(serializers.Serializer):
    count = serializers.IntegerField(required=False)
    names = serializers.ListField(child=serializers.CharField(), required=False)
    role = serializers.CharField(required=False)
    days = serializers.IntegerField(required=False)


class SubmissionSerializer(serializers.Serializer):
    assignment = serializers.IntegerField(min_value=0, max_value=2**63 - 1)
    version = serializers.IntegerField(default=0)
    answers = serializers.DictField(child=serializers.CharField(), default=dict)
    comment = serializers.CharField(default="", allow_blank=True)
    skip = serializers.BooleanField(default=False)


class LinkOrTokenAuthentication(TokenAuthentication):
    def identify(self, secret: str) -> tuple[Any, Any] | None:
        invitation = Invitation.find(secret)
        return (AnonymousUser(), invitation) if invitation and not invitation.expired else super().identify(secret)


def study_route(right: Right, *methods: str) -> Callable[[Route], Route]:
    """Guards a route, which gets the caller's `Rater` in place of the study's id."""

    def decorate(route: Route) -> Route:
        @api_view(methods)
        @authentication_classes([LinkOrTokenAuthentication])
        @permission_classes([])
        @wraps(route)
        def guarded(request: Request, study_id: int, **kwargs: Any) -> HttpResponseBase:
            if rater := allowed(study_id, right, invitation=request.auth, user=request.user):  # type: ignore[arg-type]
                return route(request, rater, **kwargs)
            raise exceptions.PermissionDenied if request.successful_authenticator else exceptions.NotAuthenticated

        return guarded

    return decorate


@api_view(["GET", "POST"])
def study_list(request: Request) -> Response:
    if request.method != "POST":
        return paginated(request, studies.studies_of(researcher(request)), studies.describe)
    data = validated(StudySerializer, request)
    study = studies.create_study(corpus=corpus_named(data.pop("corpus")), **data, owner=researcher(request))
    return Response(studies.describe(study), status=201)


@study_route(Right.READ, "GET")
def detail(request: Request, viewer: Rater) -> Response:
    return Response(studies.describe(viewer.study))


@study_route(Right.READ, "GET")
def report(request: Request, viewer: Rater) -> Response:
    return Response(results.report(viewer.study))


export = study_route(Right.READ, "GET")(result_views.export)


@study_route(Right.MANAGE, "POST")
def set_closed(request: Request, owner: Rater, closed: bool) -> Response:
    studies.set_closed(owner.study, closed)
    return Response(studies.describe(owner.study))


@study_route(Right.MANAGE, "GET", "POST")
def raters(request: Request, owner: Rater) -> Response:
    if request.method != "POST":
        return paginated(request, owner.study.raters.values("id", "name", "role", "active", "rated", "skipped"), dict)
    links = people.invite(owner.study, address=site_address(request), **validated(InviteSerializer, request))
    return Response(people.links_json(links), status=201)


@study_route(Right.MANAGE, "POST")
def revoke(request: Request, owner: Rater, rater_id: int) -> Response:
    people.revoke(get_object_or_404(owner.study.raters.exclude(id=owner.id), id=rater_id))
    return Response(status=204)


@study_route(Right.RATE, "GET", "POST")
def rate(request: Request, rater: Rater) -> Response:
    questions = studies.questions_of(rater.study)
    if request.method != "POST":
        return _next(rater, questions, rating.next_assignment(rater))
    submission = rating.Submission(**validated(SubmissionSerializer, request))
    return _next(rater, questions, rating.submit(rater, questions, submission))


def _next(rater: Rater, questions: Sequence[Question], assignment: Assignment | None) -> Response:
    return Response(
        {
            "item": asdict(blind.blind_item(assignment)) if assignment else None,
            "why_nothing": None if assignment else blind.why_nothing(rater),
            "questions": [{"name": q.name, "prompt": q.prompt, "options": dict(q.options)} for q in questions],
            "progress": asdict(blind.progress(rater)),
        }
    )
