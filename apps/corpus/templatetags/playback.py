"""What `corpus/_turns.html` shows of each turn."""

from collections.abc import Sequence
from typing import Any

from django import template

from secondread.formats.turns import start_of
from secondread.records import Turn

register = template.Library()
_TINTS = 4


@register.filter
def playable(turns: Sequence[Turn]) -> list[dict[str, Any]]:
    speakers = [*dict.fromkeys(turn["speaker"] for turn in turns)]
    return [{**turn, "tint": speakers.index(turn["speaker"]) % _TINTS, **_timing(start_of(turn))} for turn in turns]


def _timing(start: float | None) -> dict[str, str]:
    return {} if start is None else {"start": f"{start:.10g}", "clock": "{}:{:02}".format(*divmod(int(start), 60))}
