"""Serves a dialogue's audio. Whoever calls these decides who may hear it."""

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import MissingFileError, StaticFile

from apps.corpus.models import Recording
from secondread.formats.audio import TYPES


def has_recording(document_id: int) -> bool:
    return Recording.objects.filter(document_id=document_id).exists()


def response(request: HttpRequest, document_id: int) -> HttpResponseBase:
    """Honours `Range`, without which browsers cannot seek."""
    path = get_object_or_404(Recording, document_id=document_id).path
    try:
        file = StaticFile(str(path), [("Content-Type", TYPES[path.suffix]), ("Accept-Ranges", "bytes")])
    except MissingFileError as error:
        raise Http404 from error
    return WhiteNoiseMiddleware.serve(file, request)
