"""Tells a file's format by what it holds, since exports are often misnamed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from secondread import limits
from secondread.consort.records import Abstract, Labelled
from secondread.errors import UserError, located
from secondread.formats import tables
from secondread.formats.archives import Member, in_folder, in_zip
from secondread.formats.bibliography import sheets
from secondread.formats.bibliography.fields import record
from secondread.formats.bibliography.identifiers import identifiers_in
from secondread.formats.bibliography.merging import NAMES_SHOWN, Found, merge, unlabelled
from secondread.formats.bibliography.pasted import all_in_text
from secondread.formats.bibliography.pubmed_xml import read_xml
from secondread.formats.bibliography.tagged import is_tagged, read_tagged
from secondread.formats.bundles import PAPERWORK
from secondread.formats.dialogues import TEXT_SUFFIXES
from secondread.formats.source import Source, Unread, check_together
from secondread.language import gettext as _
from secondread.text import fold, listed

_OWN = (".xml", ".ris", ".nbib", ".medline")
SUFFIXES = (*_OWN, *tables.SUFFIXES, *filter(None, TEXT_SUFFIXES), ".zip")
_XML = re.compile(r"\s*<(?:\?xml|!DOCTYPE Pubmed|Pubmed)")
_UNREAD = re.compile(r"\s*(?:@\w+\s*\{|%0 |FN (?:Clarivate|Thomson|ISI)|%PDF|\{\\rtf)")


def read_abstracts(sources: Iterable[Source | Path]) -> Found:
    """A source may be a zip, and a path a folder."""
    files, left_out = _files(sources)
    check_together(files, limits.HELD)
    records: list[Labelled] = []
    notes = [_("Left out: {names}.").format(names=listed(left_out, NAMES_SHOWN))] if left_out else []
    if left_out and not files:
        raise UserError(_("None of these files holds abstracts: {names}.").format(names=listed(left_out, NAMES_SHOWN)))
    for source in files:
        read = [one for _line, one in _read(source)]
        _check_lengths(source, read)
        filled = [one for one in read if _says_something(one.abstract)]
        if not filled:
            raise source.error(_("has no record with a title, an abstract, a PMID or a DOI."))
        if len(filled) < len(read):
            note = _("{file}: records with no title, abstract, PMID or DOI were left out ({n}).")
            notes.append(note.format(file=Member.of(source).path.name, n=len(read) - len(filled)))
        notes += _lack_of_abstracts(source, [one.abstract for one in filled])
        records += filled
    found = merge(records)
    return replace(found, notes=notes + found.notes)


def read_labelled(source: Source) -> list[Labelled]:
    """Every record of the file, in its order. Each must have a text and answers."""
    if source.suffix not in tables.JSON_SUFFIXES and not _is_json(source):
        raise source.error(_("is not in the CONSORT-QA form: JSON Lines, each with “context” and “answers”."))
    records = []
    for line, one in _read(source):
        if not (one.abstract.text or one.abstract.title):
            raise source.error(_("this record has no abstract."), line)
        _check_lengths(source, [one])
        if not one.answers:
            raise source.error(_("this record has no “answers”, so it is not labelled."), line)
        records.append(one)
    return records


def is_bibliographic(sources: Iterable[Source | Path]) -> bool:
    """Whether any of them is plainly a file of references. An abstract in plain text is not: it might be a dialogue."""
    with suppress(UserError):
        return any(map(_holds_records, _files(sources)[0]))
    return False


def _holds_records(file: Source) -> bool:
    if file.suffix in tables.SUFFIXES:
        return sheets.holds_records(tables.scan_table(file, sheets.is_known).columns)
    return file.suffix in _OWN or (file.suffix in TEXT_SUFFIXES and is_tagged(_opening(file)))


def _opening(file: Source) -> str:
    with file.stream() as text:
        return text.read(10_000)


def _lack_of_abstracts(source: Source, abstracts: list[Abstract]) -> list[str]:
    if any(abstract.text for abstract in abstracts) or not any(one.pmid or one.doi for one in abstracts):
        return []
    if source.suffix in tables.SUFFIXES and all(abstract.pmid for abstract in abstracts):
        note = _("{file} has no abstracts: PubMed’s CSV never does. A look-up by PMID can fill them in.")
    else:
        note = _("{file} has no abstracts. A look-up by PMID or DOI can fill them in.")
    return [note.format(file=Member.of(source).path.name)]


def _files(sources: Iterable[Source | Path]) -> tuple[list[Source], list[str]]:
    """Those to read, and the names of what else a folder or a zip holds."""
    files, left_out = [], []
    for given in sources:
        if isinstance(given, Path) and given.is_dir():
            name, members = str(given), in_folder(given)
        elif (member := Member.of(given)).suffix == ".zip":
            name, members = member.name, in_zip(member.read())
        else:
            files.append(member.read())
            continue
        if not members:
            raise located(_("is empty."), name)
        for member in members:
            if member.suffix in SUFFIXES[:-1] and not PAPERWORK.fullmatch(fold(member.stem)):
                files.append(member.read())
            else:
                left_out.append(member.path.name)
    return files, left_out


def _read(source: Source) -> Iterator[tuple[int, Labelled]]:
    """Each record with its line, where the format has one."""
    if source.suffix not in (*SUFFIXES[:-1], ""):
        cause = _("{suffix} files cannot be read as abstracts. Use .ris, .nbib, .xml, .csv, .xlsx, .jsonl or .txt.")
        raise source.error(cause.format(suffix=source.suffix))
    if source.suffix == ".xlsx":
        return _rows(source, source.suffix)
    if not (text := source.text()).strip():
        raise source.error(_("is empty."))
    if _XML.match(text) or (source.suffix == ".xml" and not is_tagged(text)):
        abstracts = read_xml(source)
    elif _is_json(source):
        return _rows(source, ".jsonl")
    elif is_tagged(text):
        abstracts = read_tagged(source)
    elif source.suffix in tables.SUFFIXES:
        return _rows(source, source.suffix)
    elif sum(map(sheets.is_known, text.lstrip().partition("\n")[0][:5000].split("\t"))) > 1:
        return _rows(source, ".tsv")
    elif source.suffix in _OWN or _UNREAD.match(text):
        raise source.error(_("is neither RIS nor MEDLINE: no record starts with “TY  -” or “PMID-”. Export it as RIS."))
    elif identifiers := identifiers_in(text):
        abstracts = [record("", "", pmid=name, doi=name) for name in identifiers]
    else:
        abstracts = all_in_text(text)
        if source.suffix and len(abstracts) == 1 and not (abstracts[0].pmid or abstracts[0].doi):
            abstracts = [replace(abstracts[0], id=Member.of(source).stem or abstracts[0].id)]
    return ((0, one) for one in unlabelled(abstracts))


def _rows(source: Source, suffix: str) -> Iterator[tuple[int, Labelled]]:
    typed = _Typed(source.name, source.content, suffix)
    return sheets.read_rows(typed, sheets.table_of(typed))


class _Typed(Source):
    """A file that is read as its content says, and named in messages as the user named it."""

    def __init__(self, name: str, content: bytes | Unread, suffix: str) -> None:
        super().__init__(name, content)
        self._suffix = suffix

    @property
    def suffix(self) -> str:
        return self._suffix


def _is_json(source: Source) -> bool:
    return re.match(rb'[\s\[]*\{\s*"', source.start()[:200].translate(None, b"\x00\xef\xbb\xbf\xfe\xff")) is not None


def _check_lengths(source: Source, records: list[Labelled]) -> None:
    try:
        for one in records:
            limits.check_text(one.abstract.whole)
    except UserError as error:
        raise source.too_large(str(error)) from error


def _says_something(abstract: Abstract) -> bool:
    return bool(abstract.title or abstract.text or abstract.pmid or abstract.doi)
