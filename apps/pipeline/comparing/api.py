from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from apps.core.api import validated
from apps.core.web import researcher
from apps.corpus.models import Corpus
from apps.pipeline.comparing import report, views
from apps.pipeline.comparing.scope import Scope


class ChoiceSerializer(serializers.Serializer):
    split = serializers.CharField(required=False, allow_blank=True)
    systems = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="To put in one table. Default: all of them."
    )
    run = serializers.IntegerField(required=False, help_text="The id of a selection run. Default: the latest.")


class WorkSerializer(ChoiceSerializer):
    work = serializers.ChoiceField(report.WORK, default=report.OVERLAP, help_text="One of the keys of `pending`.")


@api_view(["GET", "POST"])
def comparison(request: Request, corpus_id: int) -> Response:
    if request.method != "POST":
        return Response(report.Comparison(_scope(request, corpus_id)).document(researcher(request)))
    corpus, choice = get_object_or_404(Corpus, id=corpus_id), validated(WorkSerializer, request)
    work = choice.pop("work")
    report.Comparison(scope := Scope(corpus, **choice)).start(work)
    return Response(report.Comparison(scope).document(researcher(request)))


@api_view(["GET"])
def export(request: Request, corpus_id: int, name: str) -> HttpResponseBase:
    return views.file(request, _scope(request, corpus_id), name)


def _scope(request: Request, corpus_id: int) -> Scope:
    choice = ChoiceSerializer(data=request.query_params)
    choice.is_valid(raise_exception=True)
    return Scope(get_object_or_404(Corpus, id=corpus_id), **choice.validated_data)
