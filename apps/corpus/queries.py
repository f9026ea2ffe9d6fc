"""Finds corpora, systems and dialogues."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Exists, Model, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, pgettext

from apps.core import acting, sql
from apps.corpus.models import Corpus, Document, Summary, System
from secondread.errors import UserError
from secondread.formats.dialogues import NAME_LENGTH, dialogue_line
from secondread.text import clean, fold, listed

_SEARCH_WORDS = 12
_CHUNK = 900
# A sentence for each kind of thing, as French words agree with it.
_BAD_NAME = {
    "corpus": gettext_noop("The corpus needs a name of 1 to {most} characters."),
    "split": gettext_noop("The split needs a name of 1 to {most} characters."),
    "system": gettext_noop("The system needs a name of 1 to {most} characters."),
    "study": gettext_noop("The study needs a name of 1 to {most} characters."),
    "rater": gettext_noop("The rater needs a name of 1 to {most} characters."),
    "": gettext_noop("A name needs 1 to {most} characters."),
}
_UNKNOWN = {
    "corpus": gettext_noop('There is no corpus "{name}".'),
    "study": gettext_noop('There is no study "{name}".'),
    "rater": gettext_noop('There is no rater "{name}".'),
    "": gettext_noop('Nothing is named "{name}".'),
}
_HOLDS = {
    "dialogues": gettext_noop("{corpus} holds dialogues."),
    "abstracts": gettext_noop("{corpus} holds trial abstracts, which are for CONSORT audits."),
    "explanations": gettext_noop("{corpus} holds a checker’s explanations, which are for its error analysis."),
}
_NEEDS = {
    "dialogues": gettext_noop("This needs a corpus of dialogues."),
    "abstracts": gettext_noop("This needs a corpus of trial abstracts."),
    "explanations": gettext_noop("This needs a corpus of a checker’s explanations."),
}

Row = TypeVar("Row", bound=Model)


def checked_name(name: str, what: str) -> str:
    name = " ".join(clean(name).split())
    if not 0 < len(name) <= NAME_LENGTH:
        raise UserError(_(_BAD_NAME.get(what, _BAD_NAME[""])).format(most=NAME_LENGTH))
    return name


def named(rows: QuerySet[Row], name: str, what: str, *, first_step: str) -> Row:
    """The row with this name, whatever its case."""
    name = checked_name(name, what)
    if found := rows.filter(name=name).first() or rows.filter(name__iexact=name).first():
        return found
    known = listed(list(rows.values_list("name", flat=True)), 30)
    missing = _(_UNKNOWN.get(what, _UNKNOWN[""])).format(name=name)
    raise UserError(" ".join([missing, _("There are: {names}.").format(names=known) if known else first_step]))


def corpus_named(name: str) -> Corpus:
    """In a request, among those that are open to its researcher."""
    known = Corpus.objects.all()
    if (request := acting.request.get()) and not acting.holds_the_server():
        being_made = Q(id__in=known.filter(studies=None).values("id"))  # An error analysis, before its first study.
        known = known.filter(open_to(request.user) | being_made)
    return named(known, name, "corpus", first_step=pgettext("corpus", "Import one first."))


def of_kind(kind: str = Corpus.Kind.DIALOGUES) -> QuerySet[Corpus]:
    """The corpora to offer where only this kind will do."""
    return Corpus.objects.filter(kind=kind)


def require(corpus: Corpus, kind: str = Corpus.Kind.DIALOGUES) -> Corpus:
    """Refuses a corpus of any other kind."""
    if corpus.kind != kind:
        raise UserError(" ".join([_(_HOLDS[corpus.kind]).format(corpus=corpus), _(_NEEDS[kind])]))
    return corpus


def split_named(corpus: Corpus, name: str) -> str:
    """As the corpus spells it, whatever its case."""
    name = clean(name)
    alike = [split for split in splits(corpus) if split.casefold() == name.casefold()] if name else []
    return alike[0] if alike and name not in alike else name


def systems_named(corpus: Corpus, names: Sequence[str]) -> list[System]:
    systems = {system.name: system for system in corpus.systems.all()}
    if missing := [name for name in names if name not in systems]:
        if systems:
            cause = _('{corpus} has no system "{name}". Its systems are: {names}.')
        else:
            cause = _('{corpus} has no system "{name}". Its systems are: none.')
        raise UserError(cause.format(corpus=corpus, name=missing[0], names=", ".join(systems)))
    return [systems[name] for name in dict.fromkeys(names)]


@transaction.atomic
def system_for(corpus: Corpus, *, name: str, kind: str, fingerprint: str, model: str = "") -> System:
    """The system with this fingerprint. A new one whose name is taken becomes NAME-2, NAME-3 and so on."""
    Corpus.objects.select_for_update().get(id=corpus.id)
    if system := corpus.systems.filter(fingerprint=fingerprint).first():
        return system
    taken = set(System._base_manager.filter(corpus=corpus).values_list("name", flat=True))  # Some may be arriving.
    free = next(option for n in count(1) if (option := name if n == 1 else f"{name}-{n}") not in taken)
    return corpus.systems.create(name=free, kind=kind, fingerprint=fingerprint, model=model)


def corpora() -> QuerySet[Corpus]:
    return Corpus.objects.annotate(size=sql.counted(Document.objects.filter(corpus=OuterRef("id")))).order_by("name")


def open_to(user: Any) -> Q:
    """Researchers share every corpus but a checker's explanations, which give away an audit's labels."""
    if user.is_superuser:
        return Q()
    # As a study's guard has it: `Right.READ`, which lies in a layer above this one.
    own = Corpus.objects.filter(
        studies__raters__user=user, studies__raters__active=True, studies__raters__role__in=("owner", "analyst")
    )
    return ~Q(kind=Corpus.Kind.EXPLANATIONS) | Q(id__in=own.values("id"))


def is_open_to(corpus: Corpus, user: Any) -> bool:
    return corpus.kind != Corpus.Kind.EXPLANATIONS or Corpus.objects.filter(open_to(user), id=corpus.id).exists()


def systems(corpus: Corpus) -> QuerySet[System]:
    """Those with at least one summary."""
    own = Summary.objects.filter(system=OuterRef("id"))
    return corpus.systems.filter(Exists(own)).annotate(size=sql.counted(own)).order_by("id")


def text_hashes(documents: QuerySet[Document]) -> Iterator[tuple[int, int]]:
    """Each one's id, and a number that its copies share within this process."""
    return ((id_, hash(text)) for id_, text in documents.values_list("id", Cast("turns", TextField())).iterator())


def splits(corpus: Corpus) -> list[str]:
    return list(corpus.documents.exclude(split="").order_by("split").values_list("split", flat=True).distinct())


def languages(corpus: Corpus) -> list[str]:
    return list(corpus.documents.order_by("language").values_list("language", flat=True).distinct())


def documents(corpus: Corpus, *, split: str = "", search: str = "") -> QuerySet[Document]:
    """A dialogue matches if it has every word or "quoted phrase" of the search, whatever the case and accents."""
    found = corpus.documents.filter(split=split_named(corpus, split)) if split else corpus.documents.all()
    for phrase, word in re.findall(r'"([^"]+)"|(\S+)', fold(clean(search)))[:_SEARCH_WORDS]:
        found = found.filter(search_text__contains=phrase or word)
    return found.defer("search_text")


def lines_of(found: Sequence[Document]) -> list[dict]:
    """As dialogue lines, with every summary."""
    names = dict(System.objects.filter(corpus__in={document.corpus_id for document in found}).values_list("id", "name"))
    summaries: dict[int, dict[str, str]] = defaultdict(dict)
    rows = Summary.objects.filter(document__in=[document.id for document in found])
    for document, name, text in rows.values_list("document_id", "system__name", "text"):
        summaries[document][name] = text
    return [dialogue_line(d.record(summaries[d.id], names.get(d.selected_id or 0, ""))) for d in found]


def dialogue_lines(corpus: Corpus) -> Iterator[dict]:
    rows = documents(corpus).iterator(_CHUNK)
    while chunk := list(islice(rows, _CHUNK)):
        yield from lines_of(chunk)
