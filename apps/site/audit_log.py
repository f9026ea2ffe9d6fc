"""Reads the audit log, for administrators: stored events, with the items shown and the reports signed."""

import heapq
from collections.abc import Iterator
from datetime import datetime, time
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy, pgettext_lazy

from apps.annotation import trail
from apps.annotation.models import Assignment
from apps.annotation.review.models import Review
from apps.core import later
from apps.core.administering import for_administrators
from apps.core.models import Event
from apps.core.web import download, page_of
from secondread.formats.tables import csv_lines

_SORTED_AT_ONCE = 50_000
_DAY = forms.DateInput({"type": "date"})


class FilterForm(forms.Form):
    who = forms.CharField(label=gettext_lazy("Who"), required=False)
    action = forms.ChoiceField(
        label=pgettext_lazy("audit log", "Did"),
        required=False,
        choices=[("", pgettext_lazy("audit log", "Anything")), *Event.Action.choices],
    )
    about = forms.CharField(label=gettext_lazy("Corpus or study"), required=False)
    document = forms.IntegerField(label=gettext_lazy("Text number"), required=False, min_value=1, max_value=2**63 - 1)
    since = forms.DateField(label=pgettext_lazy("date", "From"), required=False, widget=_DAY)
    until = forms.DateField(label=pgettext_lazy("date", "To"), required=False, widget=_DAY)

    def wanted(self) -> Q:
        data, zone = self.cleaned_data, timezone.get_current_timezone()
        tests = {
            "who__icontains": data["who"],
            "action": data["action"],
            "document": data["document"],
            "at__gte": data["since"] and datetime.combine(data["since"], time.min, zone),
            "at__lte": data["until"] and datetime.combine(data["until"], time.max, zone),
        }
        about = Q(corpus__icontains=data["about"]) | Q(study__icontains=data["about"]) if data["about"] else Q()
        return Q(about, **{test: value for test, value in tests.items() if value})


class Log:
    """Newest first. A paginator can count it and slice it."""

    def __init__(self, wanted: Q) -> None:
        sources = (Event.objects.all(), trail.signed(Review.objects.all()), trail.shown(Assignment.objects.all()))
        self._sources = [source.filter(wanted).order_by("-at", "-id") for source in sources]

    def count(self) -> int:
        return sum(source.count() for source in self._sources)

    def __getitem__(self, part: slice) -> list[dict[str, Any]]:
        return list(islice(self.newest(part.stop), part.start, part.stop))

    def newest(self, most: int | None = None) -> Iterator[dict[str, Any]]:
        rows = (source.values(*trail.COLUMNS)[:most].iterator() for source in self._sources)
        return heapq.merge(*rows, key=itemgetter("at"), reverse=True)


@for_administrators
def page(request: HttpRequest) -> HttpResponse:
    form = FilterForm(request.GET)
    if later.is_due(request, Event.objects.count() + Assignment.objects.count(), _SORTED_AT_ONCE):
        return later.frame(request, "core/audit_log.html", {"form": form})
    shown = page_of(request, Log(form.wanted()) if form.is_valid() else [])
    rows = [(row, Event.Action(row["action"]).label, Event.Via(row["via"]).label) for row in shown]
    return render(request, "core/audit_log.html", {"form": form, "page": shown, "rows": rows})


@for_administrators
def export(request: HttpRequest) -> HttpResponseBase:
    if not (form := FilterForm(request.GET)).is_valid():
        return redirect(f"{reverse('audit-log')}?{request.GET.urlencode()}")
    rows = ((row | {"at": row["at"].isoformat(timespec="seconds")}) for row in Log(form.wanted()).newest())
    lines = csv_lines(chain([trail.COLUMNS], map(itemgetter(*trail.COLUMNS), rows)))
    return download(lines, name="audit log", suffix="csv")
