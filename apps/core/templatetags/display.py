"""Filters and tags that every template can use."""

from collections.abc import Sequence

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from apps.core import times
from apps.core.languages import switch_address
from secondread.agreement.readings import written
from secondread.engines.hub import short_name
from secondread.formats.languages import language_name
from secondread.language import LANGUAGES
from secondread.records import Turn

register = template.Library()
register.filter("language", language_name)
register.filter("model_name", short_name)
register.filter("moment", times.written)
_TINTS = 4


def tints(dialogue: Sequence[Turn]) -> dict[str, int]:
    """Each speaker has a tint, in order of appearance."""
    return {name: place % _TINTS for place, name in enumerate(dict.fromkeys(turn["speaker"] for turn in dialogue))}


@register.filter
def turns(dialogue: Sequence[Turn], whole: dict[str, int] | None = None) -> SafeString:
    """A dialogue as list items. A part of one takes the `whole` one's tints."""
    tint = whole or tints(dialogue)
    rows = ((tint[turn["speaker"]], turn["speaker"], turn["text"]) for turn in dialogue)
    return format_html_join("", '<li class="tint-{}"><b>{}</b> <span dir="auto">{}</span></li>', rows)


@register.filter
def figure(value: object, form: str = ".2f") -> str:
    return written(value, form) if isinstance(value, int | float) else "–"


@register.filter
def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 55:
        return _("{seconds} s").format(seconds=max(5, round(seconds / 5) * 5))
    if minutes < 90:
        return _("{minutes} min").format(minutes=minutes)
    return _("{hours} h {minutes} min").format(hours=minutes // 60, minutes=format(minutes % 60, "02"))


@register.simple_tag(takes_context=True)
def other_languages(context: template.Context, back: str) -> list[tuple[str, str, str]]:
    """Each one's code, its own name for itself, and the address that switches to it."""
    request, current = context.get("request"), get_language()
    return [(code, name, switch_address(code, request, back)) for code, name in LANGUAGES.items() if code != current]
