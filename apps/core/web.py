"""What every page shares."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.middleware.gzip import GZipMiddleware
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme
from django.utils.text import slugify
from django.utils.translation import override

from apps.core import audit
from secondread.errors import UserError
from secondread.formats.source import Source
from secondread.language import speaking, spoken_language
from secondread.text import in_pieces

_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "svg": "image/svg+xml",
    "tex": "application/x-tex; charset=utf-8",
    "txt": "text/plain; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
}


class Form(forms.Form):
    def offer(self, field: str, choices: Iterable[tuple[str, str]]) -> None:
        cast(forms.ChoiceField, self.fields[field]).choices = list(choices)


class FilesField(forms.FileField):
    """Several files at once, as `Source`s."""

    class Input(forms.FileInput):
        allow_multiple_selected = True

    widget = Input

    def clean(self, data: Any, initial: Any = None) -> list[Source]:
        files = data if isinstance(data, list) and data else [data or None]
        return uploaded(super(FilesField, self).clean(file, initial) for file in files)


def uploaded(files: Iterable[Any]) -> list[Source]:
    """A large one stays on disk, where Django keeps it until the response is sent."""
    return [
        Source.read(file.temporary_file_path(), str(file.name))
        if isinstance(file, TemporaryUploadedFile)
        else Source(file.name, file.read())
        for file in files
    ]


def researcher(request: HttpRequest) -> User:
    """The account behind a request that `LoginRequiredMiddleware` or the API's default permission let through."""
    return cast(User, request.user)


def whole_number(text: str | None) -> int:
    """An id from a query or a hidden field. Anything else is 0, which is nothing's id."""
    return int(text) if text and text.isdecimal() and len(text) < 19 else 0


def own_path(address: str) -> str:
    """Where a visitor asks to go next, if it is a path on this site. Otherwise nothing."""
    return address if address.startswith("/") and url_has_allowed_host_and_scheme(address, None) else ""


def page_of(request: HttpRequest, rows: Any, size: int = 50) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))


@contextmanager
def errors_on(form: forms.BaseForm) -> Iterator[None]:
    """Shows a service's refusal on the form, which keeps what was typed."""
    try:
        yield
    except UserError as error:
        form.add_error(None, str(error))


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    """Shows a service's refusal on the next page, where there is no form to put it on."""
    try:
        yield
    except UserError as error:
        if request.method == "POST":  # Its redirect would be taken for a change.
            audit.note(action=audit.Action.REFUSED)
        messages.error(request, str(error))


def _spoken(lines: Iterable[str], language: str) -> Iterator[str]:
    """A stream is written after its view has returned, when the request's language no longer holds."""
    pieces = in_pieces(lines)
    while True:
        with override(language), speaking(language):
            piece = next(pieces, None)
        if piece is None:
            return
        yield piece


def download(content: bytes | Iterable[str], *, name: str, suffix: str) -> StreamingHttpResponse:
    response = StreamingHttpResponse(
        [content] if isinstance(content, bytes) else _spoken(content, spoken_language()), content_type=_TYPES[suffix]
    )
    response["Content-Disposition"] = content_disposition_header(True, f"{slugify(name) or 'export'}.{suffix}") or ""
    return response


def compressed(request: HttpRequest, page: HttpResponse) -> HttpResponse:
    """For a page that holds a dialogue. An ordinary one arrives sooner as it is, and a meeting shrinks to a fifth."""
    return cast(HttpResponse, GZipMiddleware(lambda _request: page)(request)) if len(page.content) > 64_000 else page
