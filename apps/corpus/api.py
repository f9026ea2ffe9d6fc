from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from apps.core.api import paginated, paginated_together, validated
from apps.core.web import uploaded
from apps.corpus import queries, views
from apps.corpus.importing import import_files
from apps.corpus.models import Corpus
from secondread.formats.dialogues import Options


class ImportSerializer(serializers.Serializer):
    file = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        min_length=1,
        help_text="Tables, text, transcripts (.vtt, .docx, or .srt with its .rttm), their audio, or a zip of them.",
    )
    corpus = serializers.CharField(help_text="A new name, or an existing one to add to.")
    split = serializers.CharField(default="", allow_blank=True, help_text="Such as test. Ids may restart in each.")
    language = serializers.CharField(default="", allow_blank=True, help_text="Where the file does not say.")
    system = serializers.CharField(default="", allow_blank=True, help_text="Whose summaries, if not the reference.")
    map = serializers.ListField(child=serializers.RegexField("="), default=list, help_text="Each as `FIELD=COLUMN`.")


@api_view(["GET"])
def corpora(request: Request) -> Response:
    def describe(corpus: Any) -> dict:
        systems = [system.name for system in corpus.systems.all()]
        return {"id": corpus.id, "name": corpus.name, "kind": corpus.kind, "dialogues": corpus.size, "systems": systems}

    found = queries.corpora().filter(queries.open_to(request.user))
    return paginated(request, found.prefetch_related("systems"), describe)


@api_view(["POST"])
def imports(request: Request) -> Response:
    data = validated(ImportSerializer, request)
    options = Options(data["split"], data["language"], data["system"], dict(m.split("=", 1) for m in data["map"]))
    return Response(import_files(uploaded(data["file"]), corpus=data["corpus"], options=options).as_json(), status=201)


@api_view(["GET"])
def dialogues(request: Request, corpus_id: int) -> Response:
    corpus = get_object_or_404(Corpus, id=corpus_id)
    if corpus.holds_abstracts:
        queries.require(corpus)
    found = queries.documents(corpus, split=request.GET.get("split", ""), search=request.GET.get("q", ""))
    return paginated_together(request, found, queries.lines_of)


@api_view(["GET"])
def export(request: Request, corpus_id: int) -> HttpResponseBase:
    return views.export(request, corpus_id)
