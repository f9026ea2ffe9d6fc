from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.annotation import people, studies
from apps.annotation.access import Right, study_page
from apps.annotation.checklist.audits import checklist_of, create_audit
from apps.annotation.models import Rater, Study
from apps.annotation.views.managing import show_once
from apps.annotation.views.waiting import figures_later
from apps.consort import checking, learning
from apps.consort.forms import AuditForm, CheckerForm
from apps.consort.models import LearntChecker
from apps.core import audit
from apps.core.home import site_address
from apps.core.web import errors_as_messages, errors_on, page_of, researcher, whole_number
from apps.corpus import queries
from apps.corpus.models import Corpus
from apps.pipeline import runs
from apps.pipeline.models import Run


def audit_list(request: HttpRequest) -> HttpResponse:
    audits = studies.studies_of(researcher(request)).filter(corpus__kind=Corpus.Kind.ABSTRACTS)
    corpora = queries.corpora().filter(kind=Corpus.Kind.ABSTRACTS)
    return render(request, "consort/audits.html", {"page": page_of(request, audits), "corpora": corpora})


def new_audit(request: HttpRequest) -> HttpResponse:
    if (newest := queries.of_kind(Corpus.Kind.ABSTRACTS).order_by("id").last()) is None:
        return render(request, "consort/new_audit.html")
    form = AuditForm(request.POST or None, initial={"corpus": newest} | request.GET.dict())
    if form.is_valid():
        with errors_on(form), transaction.atomic():
            study = create_audit(**form.audit(), owner=researcher(request))
            wanted = form.cleaned_data["count"] or form.cleaned_data["names"]
            links = people.invite(study, address=site_address(request), **form.links()) if wanted else []
            messages.success(request, _("The audit is open, with {coverage}.").format(coverage=studies.coverage(study)))
            for note in checking.language_warnings(study):
                messages.warning(request, note)
            return show_once(request, study, links)
    return render(request, "consort/new_audit.html", {"form": form})


@study_page(Right.MANAGE)
def add_checker(request: HttpRequest, owner: Rater) -> HttpResponse:
    study = _audit(owner)
    if "learnt" in request.POST:
        with errors_as_messages(request):
            learnt = learning.find(request.POST["learnt"], owner.user)
            return redirect(checking.add_learnt(study, learnt.as_lesson(), learnt.name))
        return redirect("audit-add-checker", study.id)
    form = CheckerForm(request.POST or None, request.FILES or None, owner=owner)
    if form.is_valid():
        with errors_on(form):
            return redirect(checking.add_model(study, **form.checker()))
    context = {
        "form": form,
        "learnt": learning.usable_in(study, owner.user),
        "runs": runs.with_counts().filter(study=study, method=Run.Method.CHECK),
    }
    return _tab(request, owner, "consort/add_checker.html", context)


@audit.unlogged
@require_POST
@study_page(Right.MANAGE)
def destinations(request: HttpRequest, owner: Rater) -> HttpResponse:
    """For the form that adds a checker, as it is filled in."""
    found = CheckerForm(request.POST, owner=owner).destinations()
    return render(request, "catalogue/_destinations.html", {"destinations": found})


@study_page(Right.READ)
@figures_later(80_000)
def learn(request: HttpRequest, viewer: Rater) -> HttpResponse:
    study, learnt = _audit(viewer), viewer.study.learnt_checkers.defer("lesson")
    if request.method == "POST":
        return _start_learning(request, study_id=study.id)  # type: ignore[return-value]
    shown = learnt.filter(id=whole_number(request.GET.get("checker"))).first() or learnt.first()
    context = {
        "sources": {source: len(learning.labelled(study, source)) for source in LearntChecker.Labels.values},
        "fewest": learning.FEWEST,
        "learnt": learnt,
        "shown": shown,
        "parts": shown and learning.findings(shown, checklist_of(study)),
        "exposure": shown and learning.exposure_notes(shown.exposed),
        "job": study.runs.filter(method=Run.Method.LEARN).first(),
    }
    return _tab(request, viewer, "consort/learn.html", context)


@study_page(Right.MANAGE)
def _start_learning(request: HttpRequest, owner: Rater) -> HttpResponse:
    source = request.POST.get("labels", "")
    with errors_as_messages(request):
        started = learning.start(owner.study, source if source in LearntChecker.Labels.values else "")
        if isinstance(started, LearntChecker):
            return redirect(started)
    return redirect("audit-learn", owner.study_id)


def _audit(viewer: Rater) -> Study:
    if not viewer.study.is_audit:
        raise Http404
    return viewer.study


def _tab(request: HttpRequest, viewer: Rater, template: str, context: dict[str, Any]) -> HttpResponse:
    return render(request, template, context | {"study": viewer.study, "viewer": viewer})
