from django.http import HttpResponseBase
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation.access import Right
from apps.annotation.api.guard import study_route
from apps.annotation.checklist import exposure
from apps.annotation.models import Rater
from apps.consort.results import blinding, checkers, error_analysis, matrix, report, sheets, views
from apps.core.api import paginated, validated


class AnalysisSerializer(serializers.Serializer):
    seed = serializers.IntegerField(default=0, help_text="The same seed again returns the same studies.")
    against = serializers.ChoiceField(
        checkers.TRUTHS, required=False, help_text="Default: the corpus's own labels, if it has any."
    )


@study_route(Right.READ, "GET")
def results(request: Request, viewer: Rater) -> Response:
    audit = views.audit_of(viewer)
    return Response(report.results(audit, audit.source(request.GET.get("source", ""))))


@study_route(Right.READ, "GET")
def abstracts(request: Request, viewer: Rater) -> Response:
    audit = views.audit_of(viewer)
    rows = sheets.matrix(audit, checker := audit.source(request.GET.get("source", "")))
    ordered = matrix.ordered(rows, request.GET.get("sort", ""), audit.checklist.codes)
    exposure.reveal_if_reviewing(viewer)
    return paginated(request, ordered, lambda row: row | {"checker": checker and checker.id})


@study_route(Right.READ, "GET")
def abstract(request: Request, viewer: Rater, document_id: int) -> Response:
    audit = views.audit_of(viewer, only=document_id)
    if document_id in blinding.unreviewed(viewer):
        exposure.reveal_if_reviewing(viewer)
    blinding.record_exposure(viewer, [document_id])
    return Response(matrix.abstract(audit, matrix.verdicts_on(audit)))


@study_route(Right.READ, "GET")
def evaluation(request: Request, viewer: Rater) -> Response:
    audit = views.audit_of(viewer)
    found = checkers.Truth(audit, request.GET.get("against", "")).document()
    for own, checker in zip(found["checkers"], audit.checkers, strict=True):
        own["error_analyses"] = error_analysis.outcomes(checker, viewer.user)
    return Response(found)


@study_route(Right.MANAGE, "POST")
def analyse(request: Request, viewer: Rater, checker_id: int) -> Response:
    checker = views.audit_of(viewer).checker(str(checker_id))
    made = error_analysis.create(viewer.study, checker, owner=viewer.user, **validated(AnalysisSerializer, request))
    return Response({"error_analyses": list(map(error_analysis.outcome, made))}, status=201)


@study_route(Right.READ, "GET")
def export(request: Request, viewer: Rater, name: str) -> HttpResponseBase:
    return views.file(request, viewer, name)
