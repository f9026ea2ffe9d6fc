"""Browsing a corpus of abstracts, and importing into one."""

from pathlib import PurePath

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from apps.core.web import errors_as_messages, errors_on, page_of, uploaded, whole_number
from apps.corpus import abstracts, queries
from apps.corpus.abstract_importing import can_be_looked_up, fill_in, import_abstracts
from apps.corpus.models import Corpus, Document
from secondread.formats.bibliography import SUFFIXES
from secondread.formats.bibliography.headings import heading_of
from secondread.formats.dialogues import NAME_LENGTH
from secondread.text import fold

_MISSING_SHOWN = 5


class AbstractsForm(forms.Form):
    corpus = forms.CharField(
        label=gettext_lazy("Corpus"),
        max_length=NAME_LENGTH,
        required=False,
        help_text=gettext_lazy("A new name, or an existing one to add to. Left empty, it is named after the file."),
        widget=forms.TextInput({"list": "corpora", "autocomplete": "off"}),
    )
    text = forms.CharField(
        label=gettext_lazy("Or paste an abstract"),
        required=False,
        help_text=gettext_lazy("With its title on the first line."),
        widget=forms.Textarea({"rows": 4}),
    )
    identifiers = forms.CharField(
        label=gettext_lazy("Or list PMIDs and DOIs"),
        required=False,
        help_text=gettext_lazy("These are sent to PubMed, which sends back their abstracts."),
        widget=forms.Textarea({"rows": 4, "spellcheck": "false"}),
    )


def import_page(request: HttpRequest) -> HttpResponse:
    posted = request.method == "POST"
    form = AbstractsForm(request.POST if posted else None, initial={"corpus": request.GET.get("corpus", "")})
    files = uploaded(request.FILES.getlist("files"))
    if form.is_valid():
        name = form.cleaned_data["corpus"] or (PurePath(files[0].name).stem if files else _("Abstracts"))
        with errors_on(form):
            outcome = import_abstracts(files, **form.cleaned_data | {"corpus": name})
            messages.success(request, str(outcome))
            return redirect(outcome.corpus)
    context = {
        "form": form,
        "accept": ",".join(SUFFIXES),
        "corpora": queries.of_kind(Corpus.Kind.ABSTRACTS),
        "had_files": bool(files),
    }
    return render(request, "corpus/import_abstracts.html", context)


def corpus_page(request: HttpRequest, corpus: Corpus) -> HttpResponse:
    chosen = {name: request.GET.get(name, "") for name in ("q", "year", "journal", "missing")}
    found = abstracts.matching(
        corpus,
        search=chosen["q"],
        year=whole_number(chosen["year"]),
        journal=chosen["journal"],
        missing=bool(chosen["missing"]),
    )
    # Each query of the corpus reads all its rows, so one gives every count.
    page, records = page_of(request, found), list(corpus.documents.values_list("id", "label", "extra"))
    facts = [extra for _id, _label, extra in records]
    missing = [id_ for id_, label, _extra in records if label == abstracts.NO_ABSTRACT]
    first_missing = corpus.documents.filter(id__in=missing[:_MISSING_SHOWN])
    journals = {extra["journal"] for extra in facts if "journal" in extra}
    context = {
        "corpus": corpus,
        "chosen": chosen,
        "page": page,
        "rows": [(document.id, abstracts.abstract_of(document)) for document in page],
        "size": len(records) - len(missing),
        "labelled": sum("answers" in extra for extra in facts),
        "missing": len(missing),
        "first_missing": [(document.id, abstracts.abstract_of(document)) for document in first_missing],
        "can_be_looked_up": len(can_be_looked_up(corpus)) if missing else 0,
        "years": [str(year) for year in sorted({extra["year"] for extra in facts if "year" in extra}, reverse=True)],
        "journals": sorted(journals, key=fold),
    }
    return render(request, "corpus/abstracts.html", context)


@require_POST
def look_up(request: HttpRequest, corpus_id: int) -> HttpResponse:
    corpus = get_object_or_404(Corpus, id=corpus_id)
    with errors_as_messages(request):
        messages.success(request, str(fill_in(corpus)))
    return redirect(corpus)


def abstract_page(request: HttpRequest, document_id: int) -> HttpResponse:
    documents = Document.objects.filter(corpus__kind=Corpus.Kind.ABSTRACTS).select_related("corpus")
    document = get_object_or_404(documents, id=document_id)
    record, siblings = abstracts.record_of(document), document.corpus.documents.values_list("id", flat=True)
    context = {
        "document": document,
        "abstract": record.abstract,
        "sections": [_section(line) for line in record.abstract.text.split("\n") if line],
        "labels": [(code, record.questions.get(code, ""), met) for code, met in sorted(record.answers.items())],
        "previous": siblings.filter(id__lt=document.id).last(),
        "next": siblings.filter(id__gt=document.id).first(),
    }
    return render(request, "corpus/abstract.html", context)


def _section(line: str) -> tuple[str, str]:
    """The heading with its punctuation, and the rest, which together are the line."""
    _label, rest = heading_of(line) or ("", line)
    return line[: len(line) - len(rest)], rest
