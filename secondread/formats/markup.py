"""XML from a user, within limits. No entity is expanded, and no DTD fetched."""

from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder

from defusedxml.ElementTree import DefusedXMLParser

from secondread import limits
from secondread.formats.source import Source
from secondread.language import gettext as _
from secondread.language import numeral


def read_tree(source: Source, content: str | bytes) -> Element:
    """Raises `ParseError` or `DefusedXmlException`, for the caller to word."""
    if (content.count("<") if isinstance(content, str) else content.count(b"<")) > limits.TAGS:
        cause = _("has more than {most} XML tags. Split it into several files.")
        raise source.too_large(cause.format(most=numeral(limits.TAGS)))
    parser = DefusedXMLParser(target=_Shallow(source))
    parser.feed(content)
    return parser.close()


class _Shallow(TreeBuilder):
    def __init__(self, source: Source) -> None:
        super().__init__()
        self._source, self._depth = source, 0

    def start(self, tag: Any, attrs: Any) -> Element:
        self._depth += 1
        if self._depth > limits.DEPTH:
            raise self._source.too_large(limits.too_deep())
        return super().start(tag, attrs)

    def end(self, tag: str) -> Element:
        self._depth -= 1
        return super().end(tag)
