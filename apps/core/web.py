"""What every page shares."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from django import forms
from django.contrib.auth.models import User
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from secondread.errors import UserError
from secondread.text import in_pieces

_TYPES = {"csv": "text/csv; charset=utf-8", "json": "application/json", "jsonl": "application/x-ndjson"}


class Form(forms.Form):
    def offer(self, field: str, choices: Iterable[tuple[str, str]]) -> None:
        cast(forms.ChoiceField, self.fields[field]).choices = list(choices)


def researcher(request: HttpRequest) -> User:
    """The account behind a request that `LoginRequiredMiddleware` or the API's default permission let through."""
    return cast(User, request.user)


def whole_number(text: str | None) -> int:
    """An id from a query or a hidden field. Anything else is 0, which is nothing's id."""
    return int(text) if text and text.isdecimal() and len(text) < 19 else 0


def page_of(request: HttpRequest, rows: Any, size: int = 50) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))


@contextmanager
def errors_on(form: forms.BaseForm) -> Iterator[None]:
    """Shows a service's refusal on the form, which keeps what was typed."""
    try:
        yield
    except UserError as error:
        form.add_error(None, str(error))


def download(lines: Iterable[str], *, name: str, suffix: str) -> StreamingHttpResponse:
    response = StreamingHttpResponse(in_pieces(lines), content_type=_TYPES[suffix])
    response["Content-Disposition"] = content_disposition_header(True, f"{slugify(name) or 'export'}.{suffix}") or ""
    return response
