from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from apps.core import audit
from apps.core.api import paginated, validated
from apps.core.web import researcher
from apps.corpus.queries import corpus_named
from apps.pipeline import estimates, planning, runs, views
from apps.pipeline.explaining import explain
from apps.pipeline.models import Run, Selection
from apps.pipeline.shortening.views import described


class RunSerializer(serializers.Serializer):
    method = serializers.CharField(help_text=" ".join(f"`{method}`: {method.label}." for method in Run.STARTABLE))
    corpus = serializers.CharField(help_text="Its name.")
    models = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="In place of the preset's, or of the option `pool`."
    )
    limit = serializers.IntegerField(required=False, allow_null=True, help_text="The most dialogues to do.")
    hosts = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="If given, the run is refused should dialogues go to any other remote host. `[]` allows none.",
    )
    options = serializers.DictField(
        required=False,
        help_text=" ".join(f"`{name}`: {', '.join(keys)}." for name, keys in planning.OPTIONS_BY_METHOD.items()),
    )


@api_view(["GET", "POST"])
def run_list(request: Request) -> Response:
    if request.method != "POST":
        return paginated(request, runs.with_counts(), runs.describe)
    data = validated(RunSerializer, request)
    return _described(
        runs.create_run(corpus=corpus_named(data.pop("corpus")), **data, user=researcher(request)).id, status=201
    )


@audit.unlogged
@api_view(["POST"])
def estimate(request: Request) -> Response:
    data = validated(RunSerializer, request)
    return Response(estimates.estimate(corpus=corpus_named(data.pop("corpus")), **data).model_dump())


@api_view(["GET"])
def detail(request: Request, run_id: int) -> Response:
    return _described(run_id)


@api_view(["POST"])
def change(request: Request, run_id: int, cancel: bool) -> Response:
    (runs.cancel if cancel else runs.resume)(get_object_or_404(Run, id=run_id))
    return _described(run_id)


@api_view(["GET"])
def selections(request: Request, run_id: int) -> Response:
    def describe(selection: Selection) -> dict:
        document = selection.document
        facts = {"id": document.external_id, "split": document.split, "state": selection.state}
        return facts | {"problems": selection.problems, "extracts": described(selection)} | explain(selection)

    return paginated(request, get_object_or_404(Run, id=run_id).selections.prefetch_related("document"), describe)


@api_view(["GET"])
def adapter(request: Request, run_id: int) -> HttpResponseBase:
    return views.adapter(request, run_id)


def _described(run_id: int, status: int = 200) -> Response:
    return Response(runs.describe(get_object_or_404(runs.with_counts(), id=run_id)), status=status)
