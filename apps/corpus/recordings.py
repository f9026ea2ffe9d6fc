"""Stores and serves a dialogue's audio. Whoever serves it decides who may hear it."""

import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import MissingFileError, StaticFile

from apps.corpus.models import Corpus, Document, Recording, document_key
from secondread.errors import located
from secondread.formats.archives import Member
from secondread.formats.audio import TYPES, check_audio
from secondread.text import listed

Key = tuple[str, str]
"""A dialogue's split and id."""


def has_recording(document_id: int) -> bool:
    return Recording.objects.filter(document_id=document_id).exists()


def response(request: HttpRequest, document_id: int) -> HttpResponseBase:
    """Honours `Range`, without which browsers cannot seek."""
    path = get_object_or_404(Recording, document_id=document_id).path
    try:
        file = StaticFile(str(path), [("Content-Type", TYPES[path.suffix]), ("Accept-Ranges", "bytes")])
    except MissingFileError as error:
        raise Http404 from error
    return WhiteNoiseMiddleware.serve(file, request)


def owners(audio: Sequence[Member], *, arriving: Iterable[Key], corpus: Corpus | None, split: str) -> list[Key]:
    """The dialogue that each file is named after: one that arrives with it, or else a stored one."""
    if not audio:
        return []
    documents = corpus.documents.all() if corpus else Document.objects.none()
    stored = (documents.filter(split=split) if split else documents).values_list("split", "external_id")
    indexes: list[dict[str, list[Key]]] = [{}, {}]
    for index, keys in zip(indexes, (arriving, stored), strict=True):
        for key in dict.fromkeys(keys):
            index.setdefault(key[1].casefold(), []).append(key)
    return [
        _owner(file, indexes[0].get(file.stem.casefold()) or indexes[1].get(file.stem.casefold())) for file in audio
    ]


@contextmanager
def written(audio: Sequence[Member]) -> Iterator[list[Recording]]:
    """Writes the files before the database is locked, and removes those that get no lasting row."""
    recordings: list[Recording] = []
    try:
        for file in audio:
            check_audio(source := file.read())
            name = secrets.token_hex(16) + file.suffix
            recordings.append(Recording(file_name=name, sha256=source.sha256()))
            try:
                recordings[-1].path.parent.mkdir(mode=0o700, exist_ok=True)
                recordings[-1].path.touch(mode=0o600)
                with source.open() as content, recordings[-1].path.open("wb") as copy:
                    shutil.copyfileobj(content, copy)
            except OSError as error:
                raise source.error(_("cannot be stored ({reason}).").format(reason=error.strerror)) from error
        yield recordings
    finally:
        saved = Recording.objects.filter(id__gte=min((r.pk for r in recordings if r.pk), default=0))
        kept = set(saved.values_list("file_name", flat=True)) if any(r.pk for r in recordings) else set()
        for recording in recordings:
            if recording.file_name not in kept:
                recording.path.unlink(missing_ok=True)


def new_ones(given: Iterable[tuple[Recording, Member, Key]], corpus: Corpus) -> list[Recording]:
    """Each with its dialogue. Importing a recording again brings back its file, if that was lost."""
    documents, new = Document._base_manager.filter(corpus=corpus).values_list("id", flat=True), []
    for recording, file, key in given:
        recording.document_id = documents.get(split=key[0], external_id=key[1])
        earlier = Recording.objects.filter(document_id=recording.document_id).first()
        if earlier is None or not earlier.path.exists():
            new.append(recording)
        elif earlier.sha256 != recording.sha256:
            raise located(_('"{key}" already has a different recording.').format(key=document_key(*key)), file.name)
    return new


def attach(recordings: Sequence[Recording]) -> int:
    Recording.objects.filter(document__in=[recording.document_id for recording in recordings]).delete()
    return len(Recording.objects.bulk_create(recordings))


def _owner(file: Member, named: list[Key] | None) -> Key:
    if not named:
        cause = _('has no transcript. Give {name}.srt with it, or add it to a corpus that has the id "{name}".')
        raise located(cause.format(name=file.stem), file.name)
    keys = [key for key in named if key[1] == file.stem] or named
    if len(keys) > 1:
        cause = _("could be the recording of {dialogues}. Import it with its split.")
        raise located(cause.format(dialogues=listed([document_key(*key) for key in keys])), file.name)
    return keys[0]
