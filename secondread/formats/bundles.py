"""Sorts out all that one import was given: transcripts with their speakers, tables, recordings, and the rest."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from secondread import limits
from secondread.errors import UserError, located
from secondread.formats import audio, languages, teams
from secondread.formats.archives import Member, in_folder, in_zip
from secondread.formats.calls import CUE_READERS, TRANSCRIPTS, read_call
from secondread.formats.dialogues import (
    TEXT_SUFFIXES,
    Checked,
    Options,
    check_dialogue,
    check_file,
    read_columns,
    with_languages,
)
from secondread.formats.source import Source, check_together
from secondread.formats.tables import SUFFIXES
from secondread.language import gettext as _
from secondread.language import ngettext
from secondread.records import Dialogue
from secondread.text import fold, listed

_SPEAKERS = ".rttm"
_OTHERS = {*SUFFIXES, *TEXT_SUFFIXES} - {""}
IMPORTABLE = sorted({*_OTHERS, *TRANSCRIPTS, _SPEAKERS, *audio.TYPES, ".zip"})
PAPERWORK = re.compile(r"(?:licen[cs]e|read.?me|lisez.?moi|copying|changelog)(?:[-_.][a-z]{2,6})?")
_NAMES_SHOWN = 5


@dataclass(frozen=True)
class Bundle:
    files: list[Source]
    """Tables and plain text, in the order given."""
    calls: list[tuple[Source, Source | None]]
    """Each timed transcript, with its file of speakers."""
    recordings: list[Member]
    left_out: list[str]
    namesakes: list[str]
    """Transcripts that were left out for a better form of the same name."""


def gather(given: Iterable[Source | Path]) -> Bundle:
    """A file that was named must be importable, but a folder or a zip may hold other things too."""
    named: list[Member] = []
    found: list[Member] = []
    zipped: list[Member] = []
    for entry in given:
        if isinstance(entry, Path) and entry.is_dir():
            found += _not_empty(in_folder(entry), str(entry))
        elif (member := Member.of(entry)).suffix == ".zip":
            zipped += (members := _not_empty(in_zip(member.read()), member.name))
            found += members
            check_together((each.read() for each in zipped), limits.STREAMED)
        else:
            named.append(member)
    members = [*named, *found]
    # A folder's Word files are as likely to be an agenda or a consent form.
    timed = [*named, *(member for member in found if member.suffix != ".docx" or teams.is_transcript(member.read()))]
    transcripts = _transcripts([member for member in timed if member.suffix in TRANSCRIPTS])
    speakers = _by_name(member for member in members if member.suffix == _SPEAKERS)
    recordings = _by_name(member for member in members if member.suffix in audio.TYPES)
    with_cues = {name for name, member in transcripts.items() if member.suffix in CUE_READERS}
    if alone := next((member for name, member in speakers.items() if name not in with_cues), None):
        cause = _("says who speaks when, but not what they say. Give {name}.srt with it.")
        raise located(cause.format(name=alone.stem), alone.name)

    files, left_out, namesakes = [], [], []
    for place, member in enumerate(members):
        transcript = transcripts.get(_id(member).casefold())
        if member.suffix in (_SPEAKERS, *audio.TYPES) or (transcript and transcript.suffix == member.suffix):
            continue
        # Whisper writes each transcript in several forms, side by side, and Teams offers two.
        stray = member.suffix in TRANSCRIPTS or (place >= len(named) and (member.suffix not in _OTHERS or transcript))
        if transcript and member.suffix in TRANSCRIPTS:
            namesakes.append(member.path.name)
        elif stray or ((found or len(members) > 1) and _is_paperwork(member)):
            left_out.append(member.path.name)
        else:
            files.append(member.read())
    if not (files or transcripts or recordings):
        raise UserError(_("None of these files holds dialogues: {names}.").format(names=listed(left_out, _NAMES_SHOWN)))
    calls = [(m.read(), speakers[name].read() if name in speakers else None) for name, m in transcripts.items()]
    # Each table keeps its latest rows in memory, which is all of a small one.
    held = [source for source in files if source.suffix in (*TEXT_SUFFIXES, ".xlsx") or source.size < limits.DOCUMENT]
    check_together([*held, *(source for call in calls for source in call if source)], limits.HELD)
    return Bundle(files, calls, [*recordings.values()], left_out, namesakes)


def read_bundle(bundle: Bundle, options: Options) -> tuple[list[Checked], list[str]]:
    """The files in the order in which to store them, and what the user should know of how they were read.

    Tables go before transcripts, as they may state a language that would otherwise be guessed. Summaries go last.
    """
    files = [check_file(source, options) for source in bundle.files]
    dialogues: list[Dialogue] = []
    unsure: list[str] = []
    unnamed: list[tuple[str, bool]] = []
    for transcript, speakers in bundle.calls:
        turns, doubts = read_call(transcript, speakers)
        name, language = Member.of(transcript).path.name, languages.language_code(options.language)
        dialogues.append(Dialogue(_id(Member.of(transcript)), turns, options.split, language))
        try:
            check_dialogue(dialogues[-1])
        except UserError as error:
            raise transcript.error(str(error)) from error
        unsure += [_place(name, line) for line in doubts]
        named = any(turn["speaker"] for turn in turns)
        # A meeting's transcript is expected to name its speakers itself.
        if not speakers and (transcript.suffix == ".srt" or (transcript.suffix == ".vtt" and not named)):
            unnamed.append((name, named))
    calls = [
        Checked(source, partial(iter, [[dialogue]]), 1)
        for (source, _rttm), dialogue in zip(bundle.calls, with_languages(dialogues), strict=True)
    ]
    return sorted([*files, *calls], key=lambda one: not one.has_turns), _notes(bundle, unnamed, unsure)


def _place(name: str, line: int) -> str:
    return _("{file} (line {line})").format(file=name, line=line)


def _notes(bundle: Bundle, unnamed: Sequence[tuple[str, bool]], unsure: list[str]) -> list[str]:
    prefixed, silent = ([name for name, named in unnamed if named == wanted] for wanted in (True, False))
    notes = [
        (silent, ngettext("{names} has no .rttm, so its turns have no speakers.",
                          "{names} have no .rttm, so their turns have no speakers.", len(silent))),
        (prefixed, ngettext("{names} has no .rttm, so its speakers come from its text.",
                            "{names} have no .rttm, so their speakers come from their text.", len(prefixed))),
        (unsure, _("The .rttm gives no one clear speaker for {names}.")),
        (bundle.namesakes, _("Left out, as another transcript has the same name: {names}.")),
        (bundle.left_out, _("Left out: {names}.")),
    ]  # fmt: skip
    return [note.format(names=listed(names, _NAMES_SHOWN)) for names, note in notes if names]


def _not_empty(members: list[Member], container: str) -> list[Member]:
    if not members:
        raise located(_("is empty."), container)
    return members


def _id(member: Member) -> str:
    """Zoom saves X.transcript.vtt beside X.m4a."""
    return (member.stem.removesuffix(".transcript") or member.stem) if member.suffix == ".vtt" else member.stem


def _transcripts(members: list[Member]) -> dict[str, Member]:
    """In the order given, each in the best of the forms that it came in."""
    forms = {(_id(member).casefold(), member.suffix) for member in members}
    best = {name: next(suffix for suffix in TRANSCRIPTS if (name, suffix) in forms) for name, _suffix in forms}
    return _by_name(member for member in members if member.suffix == best[_id(member).casefold()])


def _by_name(members: Iterable[Member]) -> dict[str, Member]:
    """A call's files share a name, whatever their folders and letter case. A copy of a file counts once."""
    found: dict[str, Member] = {}
    for member in members:
        first = found.setdefault(_id(member).casefold(), member)
        if first is not member and first.read().sha256() != member.read().sha256():
            cause = _('differs from {other}, and both are named "{name}". Rename one, or leave it out.')
            raise located(cause.format(other=first.name, name=member.stem), member.name)
    return found


def _is_paperwork(member: Member) -> bool:
    """A licence, a README, or a data set's list of its recordings."""
    if member.suffix in SUFFIXES and fold(member.stem) == "metadata":
        return not {*read_columns(member.read(), Options())[1].values()} & {"dialogue", "id"}
    return member.suffix not in SUFFIXES and PAPERWORK.fullmatch(fold(member.stem)) is not None
