"""The page that compares any two versions of a dialogue's report: systems' summaries, and signed reports."""

from typing import NamedTuple

from django import forms
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.annotation.access import Right, allowed
from apps.annotation.design import design_of
from apps.annotation.models import Study
from apps.annotation.review.models import Review
from apps.core.web import Form, researcher
from apps.corpus.models import Document
from secondread.review.comparing import compare
from secondread.review.sections import fitting_template
from secondread.review.template import BUILT_IN, built_in
from secondread.text import without_reasoning


class Version(NamedTuple):
    title: str
    text: str
    system: int | None = None
    draft: str = ""
    """The key of the version that it was made from."""


class VersionsForm(Form):
    before = forms.ChoiceField(label=gettext_lazy("Before"))
    after = forms.ChoiceField(label=gettext_lazy("After"))
    template = forms.ChoiceField(label=gettext_lazy("Sections"))


def compare_page(request: HttpRequest, document_id: int) -> HttpResponse:
    document = get_object_or_404(Document.objects.select_related("corpus"), id=document_id)
    studies = _own_studies(document, researcher(request))
    versions = _versions(document, studies)
    if len(keys := list(versions)) < 2:
        return render(request, "review/compare.html", {"document": document})
    after = key if (key := request.GET.get("after", "")) in versions else keys[-1]
    before = key if (key := request.GET.get("before", "")) in versions else versions[after].draft
    before = before or next(key for key in keys if key != after)
    own = [design_of(study).phases[0].template for study in studies]
    templates = {template.name: template for template in (*map(built_in, BUILT_IN), *own)}
    texts = versions[before].text, versions[after].text
    template = templates.get(request.GET.get("template", "")) or fitting_template(texts, among=templates.values())

    form = VersionsForm(initial={"before": before, "after": after, "template": template.name})
    for field in ("before", "after"):
        form.offer(field, [(key, version.title) for key, version in versions.items()])
    form.offer("template", [(name, each.title_in()) for name, each in templates.items()])
    compared = compare(*texts, template)
    context = {"document": document, "form": form, "compared": compared, "changed": sum(s.changed for s in compared)}
    if all(systems := [versions[before].system, versions[after].system]):
        later = document.corpus.documents.filter(id__gt=document.id, summaries__system=systems[0])
        if following := later.filter(summaries__system=systems[1]).values_list("id", flat=True).first():
            context["onward"] = f"{reverse('compare', args=[following])}?{urlencode(form.initial)}"
    return render(request, "review/compare.html", context)


def _own_studies(document: Document, user: User) -> list[Study]:
    studies = (study for study in document.corpus.studies.all() if study.is_review)
    return [study for study in studies if allowed(study.id, Right.MANAGE, invitation=None, user=user)]


def _versions(document: Document, studies: list[Study]) -> dict[str, Version]:
    summaries = document.summaries.select_related("system").in_bulk()
    keys = {id_: f"system-{summary.system_id}" for id_, summary in summaries.items()}
    found = {
        keys[id_]: Version(s.system.name, without_reasoning(s.text), s.system_id, keys.get(s.parent_id or 0, ""))
        for id_, s in summaries.items()
    }
    reviews = Review.objects.filter(assignment__item__document=document, assignment__item__study__in=studies)
    columns = ("id", "signer", "version", "text", "assignment__item__slots__summary")
    for id_, signer, version, text, draft in reviews.order_by("id").values_list(*columns):
        title = _("{system}, as signed by {signer} (version {version})")
        title = title.format(system=summaries[draft].system.name, signer=signer, version=version)
        found[f"review-{id_}"] = Version(title, text, draft=keys[draft])
    return found
