"""Records in rows: the CSV, TSV and Excel exports of databases and reference managers, and JSON."""

import re
from collections.abc import Iterator
from typing import Any

from secondread.consort.records import Labelled
from secondread.errors import UserError
from secondread.formats import columns
from secondread.formats.bibliography import lines
from secondread.formats.bibliography.fields import record, without_markup
from secondread.formats.bibliography.headings import in_sections
from secondread.formats.bibliography.identifiers import as_doi, as_pmid, doi_in, doi_in_link, pmid_in
from secondread.formats.source import Source
from secondread.formats.tables import JSON_SUFFIXES, Table, as_text, column_key, read_table, storable
from secondread.language import gettext as _
from secondread.text import fold

# Each field's column names, best first. Those of two letters are Web of Science's and Ovid's.
_FIELDS = {
    "id": ("id", "identifiant"),
    "title": ("title", "articletitle", "documenttitle", "primarytitle", "titre", "ti"),
    "abstract": ("abstract", "abstractnote", "abstracttext", "notesabstract", "resume", "ab"),
    "context": ("context",),
    "pmid": ("pmid", "pubmedid", "medlinepmid", "pm"),
    "doi": ("doi", "di", "do"),
    "date": ("year", "publicationyear", "publishedyear", "annee", "py", "yr", "publicationdate", "date"),
    "journal": ("journal", "journalbook", "publicationtitle", "sourcetitle", "journaltitle", "revue", "so", "source"),
    "authors": ("authors", "author", "authornames", "auteurs", "au"),
    "links": ("url", "link", "doilink", "fulltextlink", "linkattachments", "extra", "accessionnumber"),
    "answers": ("answers",),
    "questions": ("questions",),
    "explanations": ("explanations",),
}
_KNOWN = {name for names in _FIELDS.values() for name in names}
_SHORTEST_PMID_AS_ID = 7


def is_known(column: str) -> bool:
    return len(column) < 60 and column_key(column) in _KNOWN


def table_of(source: Source) -> Table:
    return read_table(source, is_known)


def holds_records(found: list[str]) -> bool:
    """As against dialogues, which may have a title too."""
    has = {field for field, names in _columns(found).items() if names}
    if any(column_key(column) in set(columns.FIELDS["dialogue"]) - {"text"} for column in found):
        return False
    return bool(has & {"abstract", "context", "pmid", "doi"})


def read_rows(source: Source, table: Table) -> Iterator[tuple[int, Labelled]]:
    names = _columns(table.columns)
    if not (names["abstract"] or names["context"] or names["pmid"] or names["doi"]):
        cause = _("no column holds the abstract, a PMID or a DOI. Its columns are: {columns}. Name one “abstract”.")
        raise source.error(cause.format(columns=", ".join(table.columns)[:300]))
    for row in table.rows:
        cells = {
            field: [row.cells[column] for column in own if row.cells.get(column) not in (None, "")]
            for field, own in names.items()
        }
        try:
            yield row.line, _record(cells, verbatim=source.suffix in JSON_SUFFIXES)
        except UserError as error:
            raise source.error(str(error), row.line) from error


def _columns(given: list[str]) -> dict[str, list[str]]:
    def named(*keys: str) -> list[str]:
        return [column for key in keys for column in given if column_key(column) == key]

    found = {field: named(*keys) for field, keys in _FIELDS.items()}
    if found["title"] and not found["abstract"]:
        found["abstract"] = named("text")
    # In Scopus, "Source" is the database. It is the journal only where nothing else is.
    return found | {"journal": found["journal"][:1]}


def _record(cells: dict[str, list[Any]], *, verbatim: bool) -> Labelled:
    """Text in JSON stays just as it is, so that a script finds each quote in its own file."""
    first = {field: storable(values[0]) if values else None for field, values in cells.items()}
    for field in ("title", "abstract", "context"):
        if isinstance(first[field], dict | list):
            raise UserError(_("“{field}” must be text.").format(field=field))
    title, text = (str(first[field] or "") for field in ("title", "abstract"))
    if not verbatim:
        title, text = without_markup(title), in_sections(without_markup(text).split("\n"))
    if first["context"] and not text:
        title, text = lines.split_context(str(first["context"]), title)
    own = first["id"] if isinstance(first["id"], str) and first["id"].strip() else as_text(first["id"])
    links = " ".join(map(as_text, cells["links"]))
    # A number in an id column is a PMID only in the CONSORT-QA form. Elsewhere it may count the rows.
    as_id = as_pmid(own) if first["context"] and len(own) >= _SHORTEST_PMID_AS_ID else pmid_in(own)
    abstract = record(
        title,
        text,
        id=own,
        pmid=_pmid(as_text(first["pmid"])) or as_id or pmid_in(links),
        doi=doi_in(as_text(first["doi"])) or as_doi(own) or doi_in_link(links),
        date=" ".join(map(as_text, cells["date"])),
        journal=as_text(first["journal"]),
        authors=_authors(first["authors"]),
    )
    return lines.with_labels(abstract, first) if verbatim else Labelled(abstract, {})


def _pmid(cell: str) -> str:
    """A spreadsheet takes it for a number, and may save it as 30,922,926 or 3.0922926E+07."""
    cell = fold(cell)
    if short := re.fullmatch(r"(\d)[.,](\d*)e\+?0?(\d)", cell):
        if len(short[2]) < int(short[3]):
            cause = _(
                "the PMID {value} has lost digits in a spreadsheet. Format its column as text, and save it again."
            )
            raise UserError(cause.format(value=cell.upper()))
        cell = (short[1] + short[2])[: int(short[3]) + 1]
    return as_pmid(re.sub(r"\D", "", cell) if re.fullmatch(r"\d{1,3}(?:[,. ']\d{3})+", cell) else cell)


def _authors(value: Any) -> list[str]:
    if isinstance(value, list):
        return list(map(as_text, value))
    text = as_text(value)
    # PubMed writes "Roy A, Diallo B." and others "Roy, A.; Diallo, B." or "Roy, A. and Diallo, B."
    if re.search(";| and |\n", text):
        return re.split(";| and |\n", text)
    return text.removesuffix(".").split(",") if re.match(r"[^,]+ [A-Z][A-Z.\-]*(?:,|$)", text) else [text]
