"""The text of a Word (.docx) file."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException

from secondread import limits
from secondread.errors import UserError
from secondread.formats.archives import in_zip
from secondread.formats.markup import read_tree
from secondread.formats.source import Source
from secondread.language import gettext as _
from secondread.text import clean

_CHARACTERS = {"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# Layout, pictures with any text in them, and what tracked changes have taken out.
_UNREAD = {"pPr", "drawing", "pict", "AlternateContent", "del", "moveFrom"}


def read_paragraphs(source: Source) -> list[list[str]]:
    """The lines of each paragraph of the body, tables included. Blank ones are left out."""
    parts = Source(source.name, source.data)  # Jumping about in a file that is itself zipped would be slow.
    try:
        # Word for the web may name it document2.xml.
        body = next(p for p in in_zip(parts, limits.HELD) if re.search(r"/word/document\d*\.xml$", p.path.as_posix()))
        texts = ["".join(_text(paragraph)) for paragraph in _paragraphs(read_tree(source, body.read().data))]
        if sum(map(len, texts)) > limits.RECORD:
            raise source.too_large(limits.too_long())
    except limits.TooLarge:
        raise
    # An XML declaration can name an encoding that does not exist, or that the parser cannot use.
    except (UserError, StopIteration, ParseError, DefusedXmlException, LookupError, ValueError) as error:
        raise source.error(_("is not a readable .docx. It may be damaged, or need a password.")) from error
    return [lines for text in texts if (lines := [line.strip() for line in clean(text).split("\n") if line.strip()])]


def _paragraphs(element: Element) -> Iterator[Element]:
    for name, child in _children(element):
        yield from [child] if name == "p" else _paragraphs(child)


def _text(element: Element) -> Iterator[str]:
    for name, child in _children(element):
        yield (child.text or "") if name == "t" else _CHARACTERS.get(name, "")
        yield from _text(child)


def _children(element: Element) -> Iterator[tuple[str, Element]]:
    """By local name, as strict and transitional files differ in their namespace."""
    return ((name, child) for child in element if (name := child.tag.rpartition("}")[2]) not in _UNREAD)
