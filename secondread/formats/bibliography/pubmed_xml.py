"""PubMed's XML, as E-utilities and the yearly baseline give it."""

import re
from itertools import pairwise
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException

from secondread.consort.records import Abstract
from secondread.formats.bibliography.fields import record
from secondread.formats.markup import read_tree
from secondread.formats.source import Source
from secondread.language import gettext as _
from secondread.text import clean

ARTICLES = ("PubmedArticle", "PubmedBookArticle")


def read_xml(source: Source) -> list[Abstract]:
    root = parsed(source)
    if not (abstracts := articles(root)):
        cause = _("holds no PubMed article (it starts with <{tag}>). From other programs, export RIS.")
        raise source.error(cause.format(tag=root.tag[:60]))
    return abstracts


def parsed(source: Source) -> Element:
    """The DTD that every PubMed file names is never fetched."""
    text = source.text()
    try:
        return read_tree(source, text.lstrip())
    except ParseError as error:
        line = error.position[0] + text[: text.find("<")].count("\n")
        raise source.error(_("is not well-formed XML. It may have been cut short."), line) from error
    except DefusedXmlException as error:
        raise source.error(_("declares XML entities, which PubMed’s files never do.")) from error


def articles(root: Element) -> list[Abstract]:
    return [_article(element) for element in root.iter() if element.tag in ARTICLES]


def _article(element: Element) -> Abstract:
    """Every path is spelt out, as references, comments and errata have PMIDs and DOIs of their own."""
    book = element.tag == "PubmedBookArticle"
    body = "BookDocument" if book else "MedlineCitation/Article"

    def first(*paths: str) -> str:
        return next((text for path in paths for found in element.findall(path) if (text := _text(found))), "")

    sections = element.findall(f"{body}/Abstract/AbstractText")
    others = sorted(element.findall("*/OtherAbstract"), key=lambda other: other.get("Language", "eng") != "eng")
    if not sections and (others := [other for other in others if other.get("Type") != "plain-language-summary"]):
        sections = others[0].findall("AbstractText")
    issued = f"{body}/Book/PubDate" if book else f"{body}/Journal/JournalIssue/PubDate"
    authors = element.findall(f"{body}/AuthorList/Author") or element.findall(f"{body}/Book/AuthorList/Author")
    return record(
        first(f"{body}/ArticleTitle", f"{body}/VernacularTitle", f"{body}/Book/BookTitle"),
        "\n".join(map(_section, sections)),
        pmid=first("*/PMID"),
        doi=first("*/ArticleIdList/ArticleId[@IdType='doi']", f"{body}/ELocationID[@EIdType='doi']"),
        date=first(f"{issued}/Year", f"{issued}/MedlineDate", f"{body}/ArticleDate/Year"),
        journal=first(f"{body}/Journal/Title", f"{body}/Journal/ISOAbbreviation", f"{body}/Book/BookTitle"),
        authors=(
            ", ".join(_text(part) for part in author if part.tag in ("LastName", "ForeName", "CollectiveName"))
            for author in authors
        ),
    )


def _section(element: Element) -> str:
    label, text = clean(element.get("Label", "")).rstrip(": "), _text(element)
    return f"{label}: {text}" if label.upper() not in ("", "UNLABELLED") and text else text


def _text(element: Element) -> str:
    """Without its markup, but ten to the sixth must not read as 106."""
    powers = {sup.text for sup in element.iter("sup") if re.match(r"[-−]?\d", sup.text or "")}
    pieces = pairwise(["", *element.itertext()])
    text = "".join(f"^{piece}" if piece in powers and before[-1:].isdigit() else piece for before, piece in pieces)
    return re.sub(r"[ \t\n]+", " ", clean(text))
