"""Makes an `Abstract` of a record's fields, whichever format gave them."""

import html
import re
from collections.abc import Iterable

from secondread.consort.records import Abstract
from secondread.formats.bibliography.identifiers import as_pmid, doi_in
from secondread.text import digest, fold

_PLACEHOLDER = re.compile(
    r"\W*(?:(?:abstract\W+)?(?:no abstracts?(?: is)?(?: available| provided| found)?(?: for this \w+)?"
    r"|(?:is )?(?:not available|unavailable|not provided|missing))|this \w+ (?:has no|does not have an) abstract"
    r"|abstract|n/?a|nan|none|null|pas de r[ée]sum[ée](?: disponible)?|r[ée]sum[ée] non disponible)?\W*",
    re.IGNORECASE,
)
_STYLE = re.compile(r"<((?:jats:)?(?:i|b|em|strong|italic|bold|su[bp]|inf))>(.{0,500}?)</\1>", re.IGNORECASE)
_HEADING = re.compile(r"<(h[2-5]|jats:title)>\s*([^<>]{1,80}?):?</\1>\s*(?:<(?:jats:)?p>)?", re.IGNORECASE)
_BREAK = re.compile(r"</?(?:jats:)?(?:p|sec)>|<br ?/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{2,8};")


def record(
    title: str,
    text: str,
    *,
    id: str = "",
    pmid: str = "",
    doi: str = "",
    date: str = "",
    journal: str = "",
    authors: Iterable[str] = (),
) -> Abstract:
    """With no id of its own, a record goes by its PMID, its DOI, or a fingerprint of its words."""
    title = " ".join(filter(None, map(str.strip, title.split("\n"))))
    lines = filter(None, map(str.strip, re.split("\r\n?|\n", text)))
    text = "" if len(text) < 100 and _PLACEHOLDER.fullmatch(text) else "\n".join(lines)
    pmid, doi = as_pmid(pmid), doi_in(doi)
    year = re.search(r"(?<!\d)(?:1[6-9]|20)\d\d(?=\D|$|[01]\d[0-3]\d)", date)
    return Abstract(
        id or pmid or doi or fingerprint(title, text),
        title,
        text,
        pmid,
        doi,
        int(year[0]) if year else None,
        " ".join(journal.split()),
        tuple(name for author in authors if (name := " ".join(author.split()))),
    )


def fingerprint(title: str, text: str) -> str:
    return f"text-{digest(fold(title), fold(text))[:10]}"


def without_markup(text: str) -> str:
    """Databases leave publishers' HTML in their exports. Anything else in angle brackets, as in `p<0.05`, is text."""
    if "<" in text:
        text = re.sub(r"(?i)(?<=\d)(?=<sup>[-−]?\d)", "^", text)
        text = _BREAK.sub("\n", _HEADING.sub(r"\n\2: ", _STYLE.sub(r"\2", _STYLE.sub(r"\2", text))))
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
