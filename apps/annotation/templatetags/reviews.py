"""How the review pages show decisions and changes."""

from collections.abc import Sequence

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from secondread.review.comparing import Piece
from secondread.review.sections import readable
from secondread.review.terms import DECISIONS, Decision

register = template.Library()
register.filter("readable", readable)
_TAGS = {"removed": "del", "added": "ins"}


@register.filter
def decided(decision: str) -> str:
    return _(DECISIONS[Decision(decision)])


@register.filter
def marked_up(pieces: Sequence[Piece]) -> SafeString:
    return format_html_join("", "{}", ([_piece(*piece)] for piece in pieces))


def _piece(change: str, text: str) -> str:
    if change not in _TAGS:
        return text
    words = text.lstrip()
    return format_html("{0}<{1}>{2}</{1}>", text[: len(text) - len(words)], _TAGS[change], words)
