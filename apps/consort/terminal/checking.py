"""`consort check`."""

import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from apps.consort.checkers import Lesson, answering, language_notes, languages_of
from apps.consort.scorecard import Row, Scorecard
from apps.consort.terminal.options import ask, checklist_named, lesson_named, model_checker
from apps.core.commands import Command
from secondread.consort import local
from secondread.consort.checklists import BUILT_IN, DEFAULT, Checklist, built_in
from secondread.consort.records import Abstract
from secondread.errors import UserError, located
from secondread.formats.bibliography import Found, merging, read_abstracts, read_labelled
from secondread.formats.source import Source
from secondread.text import counted, listed

_WIDTH = 100
_CAVEAT = "CONSORT measures how a trial is reported, not how good the trial is. The checker can be wrong."


def check(command: Command, *, files: list[str], identifiers: list[str], **options: Any) -> None:
    model = model_checker(options)
    lesson = lesson_named(options["learnt"]) if options["learnt"] else None
    named = options["checklist"]
    checklist = lesson.checklist if lesson and not named else checklist_named(named or DEFAULT)
    found = _read(files, identifiers)
    abstracts, notes = found.abstracts, [*found.notes]
    if found.merged:
        notes.append(f"Merged {counted(found.merged, 'duplicate')}.")
    if model:
        [verdicts] = ask(command, model, [(abstracts, checklist)], options["cache"])
    else:
        lesson = _taught(options["train"], checklist) if options["train"] else lesson
        verdicts = local.check(abstracts, checklist, lesson.for_checklist(checklist) if lesson else None)
        notes += [*language_notes(languages_of(abstracts)), *(lesson.notes if lesson else ())]
        if seen := sum(map(lesson.has_seen, abstracts)) if lesson else 0:
            notes.append(f"The checker learnt from {seen:,} of these abstracts, so it will do less well on others.")
    cards = [(abstract, Scorecard.of(checklist, own)) for abstract, own in zip(abstracts, verdicts, strict=True)]
    for note in notes:
        command.progress(note)
    document = {
        "checklist": checklist.model_dump(include={"name", "version"}),
        "abstracts": [card.described(abstract) for abstract, card in cards],
        "without_abstract": [{"id": each.id, "title": each.title} for each in found.without_abstract],
        "notes": notes,
    }
    command.result(document, "" if command.as_json else "\n".join(_lines(cards, found.without_abstract)))


def _read(files: Sequence[str], identifiers: Sequence[str]) -> Found:
    if not files and not identifiers:
        raise UserError("Name a file of abstracts, or - for standard input, or give --pmid or --doi.")
    sources = [Source.piped(sys.stdin.buffer, "standard input") if file == "-" else Path(file) for file in files]
    found = read_abstracts(sources) if sources else Found([])
    if identifiers:
        from secondread.consort import pubmed

        fetched = pubmed.look_up([name for given in identifiers for name in pubmed.identifiers_in(given) or [given]])
        both = merging.merge([*found.records, *fetched.records])
        found = Found(both.records, found.merged + both.merged, [*found.notes, *fetched.notes, *both.notes])
    if not found.abstracts:
        raise UserError(" ".join(found.notes) or f"{listed([*files, *identifiers], 5)}: no record has an abstract.")
    return found


def _taught(file: str, checklist: Checklist) -> Lesson:
    labelled = read_labelled(Source.read(file))
    if not (usable := answering(labelled, checklist)):
        others = [name for name in BUILT_IN if answering(labelled, built_in(name))]
        fix = f"Give --checklist {' or '.join(others)}." if others else "Give a --checklist with its codes."
        raise located(f"answers no criterion of the checklist {checklist.name}. {fix}", file)
    return Lesson.taught(usable, checklist)


def _lines(cards: Sequence[tuple[Abstract, Scorecard]], left_out: Sequence[Abstract]) -> Iterator[str]:
    for abstract, card in cards:
        yield textwrap.fill(f"== {abstract.id}: {abstract.title or '(no title)'}", _WIDTH, subsequent_indent="   ")
        yield f"{card.headline} {card.remainder}".strip()
        width = max(len(row.criterion.code) for row in card.rows)
        for title, rows in card.groups:
            yield f"\n{title}"
            for row in rows:
                yield from _row(row, width)
        yield ""
    if left_out:
        yield f"== Not scored: {counted(len(left_out), 'record')} with no abstract"
        yield from (f"  {each.id}: {each.title}".removesuffix(": ") for each in left_out)
        yield ""
    yield _CAVEAT


def _row(row: Row, width: int) -> Iterator[str]:
    verdict, indent = row.verdict, " " * (width + 4)
    facts = [row.state.lower()] * row.criterion.optional + [f"{verdict.confidence:.0%} sure"] * bool(verdict.confidence)
    yield f"  {verdict.code:<{width}}  {row.title}" + f" ({', '.join(facts)})" * bool(facts)
    said = [f"“{quote.text}”" for quote in verdict.evidence[:1]] if verdict.answer == "yes" else [row.advice]
    said += [verdict.explanation, *(f"Not in the abstract: “{quote}”" for quote in verdict.invented)]
    for text in filter(None, said):
        yield textwrap.fill(text, _WIDTH, initial_indent=indent, subsequent_indent=indent)
