"""Refuses a request that is too large, before it is read, and says which limit it passed."""

import json
from typing import IO, Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.defaults import bad_request as refused_by_django
from rest_framework import exceptions, parsers

from apps.core.acting import is_api
from apps.core.middleware import View
from secondread import limits
from secondread.formats.json_records import read_json
from secondread.language import numeral

TOO_LARGE = (RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent)


def bounded(get_response: View) -> View:
    """Goes by the stated length, past which Django reads nothing. Only someone who is signed in may send files."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if (length := _length(request)) <= limits.TYPED:
            return get_response(request)
        # The API's routes find out who is calling before they read the body.
        if request.content_type != "multipart/form-data" or not (is_api(request) or request.user.is_authenticated):
            return _refusal(request, cause_of(RequestDataTooBig()))
        if length > limits.UPLOAD:
            cause = _("An upload may have {size} MB at most. Send fewer files at a time, or use the command line.")
            return _refusal(request, cause.format(size=numeral(limits.UPLOAD // limits.MB)))
        return get_response(request)

    middleware.process_view = _check_ids  # type: ignore[attr-defined]
    return middleware


def _check_ids(request: HttpRequest, view: View, args: Any, kwargs: dict[str, Any]) -> HttpResponse | None:
    """A number too large for the database is nothing's id."""
    if all(not isinstance(value, int) or value < 2**63 for value in kwargs.values()):
        return None
    if is_api(request):
        return JsonResponse({"detail": str(exceptions.NotFound.default_detail)}, status=404)
    raise Http404


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, TOO_LARGE):
        return _refusal(request, cause_of(exception))
    return refused_by_django(request, exception)


def cause_of(error: Exception) -> str:
    if isinstance(error, TooManyFilesSent):
        cause = _("An upload may have {most} files at most. Put them in a zip.")
        return cause.format(most=numeral(limits.UPLOADED_FILES))
    if isinstance(error, TooManyFieldsSent):
        return _("A request may have {most} fields at most.").format(most=numeral(limits.FIELDS))
    cause = _("What is typed or pasted may come to {size} MB at most. Give a long text as a file.")
    return cause.format(size=numeral(limits.TYPED // limits.MB))


class JSONParser(parsers.JSONParser):
    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            value = read_json(stream.read().decode())
            json.dumps(value, ensure_ascii=False, allow_nan=False).encode()  # JSON can spell what cannot be stored.
        except ValueError as error:
            raise exceptions.ParseError(_("The body is not valid JSON ({reason}).").format(reason=error)) from error
        if not isinstance(value, dict):
            raise exceptions.ParseError(_("The body must be a JSON object, in braces."))
        return value


class MultiPartParser(parsers.MultiPartParser):
    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        request = parser_context["request"]
        if _length(request) > limits.TYPED and not request.user.is_authenticated:
            raise RequestDataTooBig
        return super().parse(stream, media_type, parser_context)


def _length(request: HttpRequest) -> int:
    stated = request.META.get("CONTENT_LENGTH") or 0
    try:
        return int(stated)
    except ValueError:  # Django then reads nothing.
        return 0


def _refusal(request: HttpRequest, cause: str) -> HttpResponse:
    if is_api(request):
        return JsonResponse({"detail": cause}, status=413)
    return render(request, "400.html", {"cause": cause}, status=413)
