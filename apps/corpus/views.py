"""Browsing a corpus, and importing files into one."""

from pathlib import PurePath
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from apps.core.web import download, errors_on, page_of, researcher, uploaded, whole_number
from apps.corpus import queries, uploads
from apps.corpus.forms import ImportForm
from apps.corpus.importing import import_files
from apps.corpus.models import Corpus, Document
from secondread.errors import UserError
from secondread.formats.dialogues import TEXT_SUFFIXES, Options, json_lines, read_columns, read_dialogues
from secondread.formats.languages import language_name


def chosen_corpus(request: HttpRequest) -> Corpus | None:
    """The corpus that a form is about: the one named, or else the newest."""
    named = whole_number((request.POST or request.GET).get("corpus"))
    return Corpus.objects.filter(id=named).first() or Corpus.objects.order_by("id").last()


def corpus_list(request: HttpRequest) -> HttpResponse:
    return render(request, "corpus/list.html", {"corpora": queries.corpora()})


def corpus_page(request: HttpRequest, corpus_id: int) -> HttpResponse:
    corpus = get_object_or_404(Corpus, id=corpus_id)
    search, split = request.GET.get("q", ""), request.GET.get("split", "")
    found = queries.documents(corpus, split=split, search=search)
    context = {
        "corpus": corpus,
        "page": page_of(request, found),
        "search": search,
        "split": split,
        "splits": queries.splits(corpus),
        "systems": queries.systems(corpus),
    }
    return render(request, "corpus/corpus.html", context)


def dialogue_page(request: HttpRequest, document_id: int) -> HttpResponse:
    document = get_object_or_404(Document.objects.select_related("corpus"), id=document_id)
    siblings = document.corpus.documents.values_list("id", flat=True)
    context = {
        "document": document,
        "summaries": document.summaries.filter(parent=None).select_related("system").prefetch_related("copies__system"),
        "extra": list(document.extra.items()),
        "previous": siblings.filter(id__lt=document.id).last(),
        "next": siblings.filter(id__gt=document.id).first(),
    }
    return render(request, "corpus/dialogue.html", context)


def export(request: HttpRequest, corpus_id: int) -> HttpResponseBase:
    corpus = get_object_or_404(Corpus, id=corpus_id)
    return download(json_lines(queries.dialogue_lines(corpus)), name=corpus.name, suffix="jsonl")


def upload(request: HttpRequest) -> HttpResponse:
    if files := request.FILES.getlist("files"):
        key = uploads.stage(researcher(request), uploaded(files))
        return redirect(f"{reverse('preview', args=[key])}?{urlencode({'corpus': request.GET.get('corpus', '')})}")
    return render(request, "corpus/upload.html", {"error": "Choose a file first." if request.method == "POST" else ""})


def preview(request: HttpRequest, key: str) -> HttpResponse:
    """Any post but the Preview button's imports."""
    user = researcher(request)
    sources = uploads.staged(user, key)
    if not sources:
        return render(
            request, "corpus/upload.html", {"error": "That upload is already imported or too old."}, status=410
        )
    try:
        first = next((source for source in sources if source.suffix not in TEXT_SUFFIXES), None)
        table, guessed = read_columns(first, Options()) if first else (None, {})
    except UserError as error:
        uploads.discard(user, key)
        return render(request, "corpus/upload.html", {"error": error}, status=422)
    name = request.GET.get("corpus") or PurePath(sources[0].name).stem
    form = ImportForm(request.POST, table=table, guessed=guessed, corpus=name)
    dialogues = []
    if form.is_valid():
        with errors_on(form):
            if request.method == "POST" and "preview" not in request.POST:
                imported = import_files(sources, corpus=form.cleaned_data["corpus"], options=form.options())
                uploads.discard(user, key)
                messages.success(request, str(imported))
                return redirect(imported.corpus)
            dialogues = [d for source in sources for d in read_dialogues(source, form.options()).dialogues]
    context = {
        "form": form,
        "sources": sources,
        "dialogues": dialogues,
        "sample": [vars(d) | {"summaries": list(d.summaries.items())} for d in dialogues[:3]],
        "languages": sorted({language_name(d.language) for d in dialogues} - {""}),
        "systems": sorted({name for d in dialogues for name in d.summaries}),
        "corpora": Corpus.objects.all(),
    }
    return render(request, "corpus/preview.html", context)
