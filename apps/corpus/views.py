"""Browsing a corpus, and importing files into one."""

from collections import Counter
from pathlib import PurePath
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.core import later
from apps.core.web import compressed, download, errors_on, page_of, researcher, uploaded, whole_number
from apps.corpus import abstract_views, abstracts, queries, recordings, uploads
from apps.corpus.forms import ImportForm
from apps.corpus.importing import Imported, Plan, import_bundle, plan_import
from apps.corpus.models import Corpus, Document, System, document_key
from secondread.errors import UserError
from secondread.formats.bibliography import is_bibliographic
from secondread.formats.bundles import IMPORTABLE, Bundle, gather
from secondread.formats.dialogues import TEXT_SUFFIXES, Options, json_lines, read_columns
from secondread.formats.languages import language_name
from secondread.formats.turns import clock, start_of
from secondread.records import Dialogue
from secondread.text import listed

_SPEAKERS_SHOWN = 30
_SEARCHED_AT_ONCE = 30_000

_MEETING = 12_000
"""Characters: about a quarter of an hour of speech."""


def chosen_corpus(request: HttpRequest) -> Corpus | None:
    """The corpus of dialogues that a form is about: the one named, or else the newest."""
    named = whole_number((request.POST or request.GET).get("corpus"))
    return queries.of_kind().filter(id=named).first() or queries.of_kind().order_by("id").last()


def corpus_list(request: HttpRequest) -> HttpResponse:
    return render(request, "corpus/list.html", {"corpora": queries.corpora().filter(queries.open_to(request.user))})


def corpus_page(request: HttpRequest, corpus_id: int) -> HttpResponse:
    corpus = get_object_or_404(Corpus, id=corpus_id)
    if corpus.holds_abstracts:
        return abstract_views.corpus_page(request, corpus)
    search, split = request.GET.get("q", ""), request.GET.get("split", "")
    context: dict[str, Any] = {
        "corpus": corpus,
        "search": search,
        "split": split,
        "splits": queries.splits(corpus),
        "systems": queries.systems(corpus),
    }
    if search and later.is_due(request, corpus.documents.count(), _SEARCHED_AT_ONCE):
        return later.frame(request, "corpus/corpus.html", context)
    page = page_of(request, queries.documents(corpus, split=split, search=search))
    meetings = 2 * sum(len(document.text) > _MEETING for document in page) > len(page)
    return render(request, "corpus/corpus.html", context | {"page": page, "meetings": meetings})


def dialogue_page(request: HttpRequest, document_id: int) -> HttpResponse:
    document = get_object_or_404(Document.objects.select_related("corpus"), id=document_id)
    if document.corpus.holds_abstracts:
        return redirect("abstract", document.id)
    siblings = document.corpus.documents.values_list("id", flat=True)
    shown = document.summaries.exclude(system__kind=System.Kind.SELECTION, parent__isnull=False)
    context = {
        "document": document,
        "summaries": shown.select_related("system").prefetch_related("copies__system"),
        "audio": reverse("dialogue-audio", args=[document.id]) if recordings.has_recording(document.id) else "",
        "extra": list(document.extra.items()),
        "previous": siblings.filter(id__lt=document.id).last(),
        "next": siblings.filter(id__gt=document.id).first(),
    }
    return compressed(request, render(request, "corpus/dialogue.html", context))


def audio(request: HttpRequest, document_id: int) -> HttpResponseBase:
    return recordings.response(request, document_id)


def export(request: HttpRequest, corpus_id: int) -> HttpResponseBase:
    corpus = get_object_or_404(Corpus, id=corpus_id)
    return download(json_lines(abstracts.exported(corpus)), name=corpus.name, suffix="jsonl")


def upload(request: HttpRequest) -> HttpResponse:
    if files := request.FILES.getlist("files"):
        key = uploads.stage(researcher(request), uploaded(files))
        return redirect(f"{reverse('preview', args=[key])}?{urlencode({'corpus': request.GET.get('corpus', '')})}")
    return _upload_page(request, _("Choose a file first.") if request.method == "POST" else "")


def preview(request: HttpRequest, key: str) -> HttpResponse:
    """Any post but the Preview button's imports."""
    user = researcher(request)
    sources = uploads.staged(user, key)
    if not sources:
        return _upload_page(request, _("That upload is already imported or too old."), status=410)
    try:
        bundle = gather(sources)
        first = next((source for source in bundle.files if source.suffix not in TEXT_SUFFIXES), None)
        table, guessed = read_columns(first, Options()) if first else (None, {})
    except UserError as error:
        uploads.discard(user, key)
        misplaced = _("These are bibliographic records, not dialogues. Import them as trial abstracts.")
        return _upload_page(request, misplaced if is_bibliographic(sources) else str(error), status=422)
    name = request.GET.get("corpus") or PurePath(sources[0].name).stem
    form = ImportForm(request.POST, table=table, guessed=guessed, corpus=name)
    context: dict[str, Any] = {"form": form, "sources": sources, "corpora": queries.of_kind()}
    context["only_transcripts"] = not bundle.files
    context["bibliographic"] = "dialogue" not in guessed.values() and is_bibliographic(bundle.files)
    if form.is_valid():
        with errors_on(form):
            if request.method == "POST" and "preview" not in request.POST:
                imported = import_bundle(bundle, corpus=form.cleaned_data["corpus"], options=form.options())
                uploads.discard(user, key)
                messages.success(request, str(imported))
                return redirect(_landing(imported, bundle))
            context |= _shown(plan_import(bundle, corpus=form.cleaned_data["corpus"], options=form.options()))
    return render(request, "corpus/preview.html", context)


def _landing(imported: Imported, bundle: Bundle) -> Corpus | Document:
    """Whoever drops in one transcript wants to see it."""
    if len(bundle.calls) != 1 or bundle.files:
        return imported.corpus
    return imported.corpus.documents.only("id").get(id=imported.last)


def _upload_page(request: HttpRequest, error: str, status: int = 200) -> HttpResponse:
    return render(request, "corpus/upload.html", {"error": error, "accept": ",".join(IMPORTABLE)}, status=status)


def _shown(plan: Plan) -> dict[str, Any]:
    """A dialogue that comes in two files counts once."""
    count, met, first, languages = 0, set[int](), list[Dialogue](), set[str]()
    for dialogue in (d for checked in plan.files for d in checked.dialogues):
        if (key := hash((dialogue.split, dialogue.id or dialogue.line))) not in met:
            count, first = count + 1, [*first, dialogue][:3]
            languages.add(dialogue.language)
        if len(plan.files) > 1:
            met.add(key)
    return {
        "count": count,
        "sample": [_sample(d) for d in first],
        "languages": listed(sorted({language_name(code) for code in languages} - {""})),
        "systems": ", ".join(sorted({name for checked in plan.files for name in checked.systems})),
        "recorded": [document_key(*key) for key in plan.owners],
        "notes": plan.notes,
    }


def _sample(dialogue: Dialogue) -> dict[str, Any]:
    """The speakers are listed, as a misread name is the likeliest fault and the first turns may not show it."""
    speakers = Counter(turn["speaker"] for turn in dialogue.turns).most_common()
    last = start_of(dialogue.turns[-1]) if dialogue.turns else None
    return vars(dialogue) | {
        "summaries": list(dialogue.summaries.items()),
        "speakers": speakers[:_SPEAKERS_SHOWN] if any(name for name, _turns in speakers) else [],
        "last": "" if last is None else clock(last),
    }
