"""Filters that every template can use."""

from collections.abc import Sequence

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from secondread.agreement.readings import written
from secondread.engines.hub import short_name
from secondread.formats.languages import language_name
from secondread.records import Turn

register = template.Library()
register.filter("language", language_name)
register.filter("model_name", short_name)
_TINTS = 4


@register.filter
def turns(dialogue: Sequence[Turn]) -> SafeString:
    """A dialogue as list items. Each speaker has a tint, in order of appearance."""
    speakers = {speaker: place for place, speaker in enumerate(dict.fromkeys(turn["speaker"] for turn in dialogue))}
    rows = ((speakers[turn["speaker"]] % _TINTS, turn["speaker"], turn["text"]) for turn in dialogue)
    return format_html_join("", '<li class="tint-{}"><b>{}</b> <span dir="auto">{}</span></li>', rows)


@register.filter
def figure(value: object, form: str = ".2f") -> str:
    return written(value, form) if isinstance(value, int | float) else "–"


@register.filter
def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 55:
        return f"{max(5, round(seconds / 5) * 5)} s"
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60:02} min"
