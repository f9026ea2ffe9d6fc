"""Turns, from `Speaker: text` lines or from a JSON list."""

import re
from collections.abc import Sequence
from typing import Any

from secondread import limits
from secondread.errors import UserError
from secondread.formats.tables import as_text, column_key, storable
from secondread.language import gettext as _
from secondread.language import numeral
from secondread.records import Turn
from secondread.text import clean

_TIME = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?"
_WORD = r"[^\s:：,;?!*]{1,30}"
# A speaker has up to four words, and may be bold or have a time. The colon is not that of a time or an address.
_LINE = re.compile(
    rf"(?:[\[(]?(?P<before>{_TIME})[\])]?[\s-]+)?\**(?P<speaker>{_WORD}(?:[ \xa0]{_WORD}){{0,3}}?)\**"
    rf"(?:\s*[\[(](?P<after>{_TIME})[\])])?\s*[:：](?!//)(?:\*\*(?=\s))?\s*(?P<text>.*)"
)
_LETTER = re.compile(r"[^\W\d_]")
_TURN_IN_LINE = re.compile(rf"(?<=[.?!…])\s+(?={_WORD}\s?:\s)")
SPEAKER_KEYS = ("speaker", "role", "locuteur", "from", "name")
TEXT_KEYS = ("text", "utterance", "content", "texte", "value")


def parse_turns(text: str) -> list[Turn]:
    """A line with no speaker continues the turn above. Prose, even with the odd colon in it, is one turn."""
    text = clean(text)
    check_turns(text.count("\n") + 1)
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    splits = _run_together(lines[0]) if len(lines) == 1 else [split_line(line) for line in lines]
    if not name_speakers(splits):
        return [{"speaker": "", "text": text}]
    turns: list[Turn] = []
    for split in splits:
        if split["speaker"] or not turns:
            turns.append(split)
        else:
            turns[-1]["text"] = f"{turns[-1]['text']}\n{split['text']}".lstrip()
    return turns


def check_turns(count: int) -> None:
    if count > limits.TURNS:
        raise limits.TooLarge(_("the dialogue has more than {most} turns or lines.").format(most=numeral(limits.TURNS)))


def name_speakers(lines: Sequence[Turn]) -> bool:
    """Whether what stands before these lines' colons are speakers, and not just words."""
    speakers = [line["speaker"] for line in lines if line["speaker"]]
    exchange = bool(lines and lines[0]["speaker"]) and 1 < len(set(speakers)) < len(speakers)
    return exchange or 2 * len(speakers) >= len(lines)


def start_of(turn: Turn) -> float | None:
    """Seconds into the recording, if the turn's file gave a time."""
    extra = turn.get("extra", {})
    return seconds(str(extra.get("start", extra.get("time"))))


def seconds(time: str) -> float | None:
    """From `62.5`, `1:02,5` or `00:01:02.500`."""
    if not re.fullmatch(r"\d{1,9}(?::[0-5]?\d){0,2}(?:[.,]\d+)?", time):
        return None
    parts = reversed(time.replace(",", ".").split(":"))
    return round(sum(float(part) * 60**place for place, part in enumerate(parts)), 3)


def clock(time: float) -> str:
    """As a player shows it: 1:02, or 1:01:02."""
    minutes, second = divmod(int(time), 60)
    return f"{minutes}:{second:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def read_turns(value: Any) -> list[Turn]:
    if isinstance(value, dict):
        raise UserError(_("the dialogue must be text or a list of turns, not an object."))
    if not isinstance(value, list):
        return parse_turns(as_text(value))
    check_turns(len(value))
    return [_turn(entry, number) for number, entry in enumerate(value, 1)]


def _run_together(line: str) -> list[Turn]:
    """A dialogue whose line breaks were lost. It is taken for one if its first speaker returns, or one is a patient."""
    pieces = [split_line(piece) for piece in _TURN_IN_LINE.split(line, limits.TURNS)]
    speakers = [piece["speaker"].casefold() for piece in pieces]
    return pieces if all(speakers) and (speakers[0] in speakers[1:] or "patient" in speakers) else [split_line(line)]


def split_line(line: str) -> Turn:
    match = _LINE.fullmatch(line)
    if match is None or not _LETTER.search(match["speaker"]):
        return {"speaker": "", "text": line}
    if match["speaker"][-1].isdigit() and line[match.end("speaker") + 1 :][:1].isdigit():
        return {"speaker": "", "text": line}
    turn: Turn = {"speaker": match["speaker"].strip('"'), "text": match["text"]}
    if time := match["before"] or match["after"]:
        turn["extra"] = {"time": time}
    return turn


def _turn(entry: Any, number: int) -> Turn:
    if isinstance(entry, str):
        return split_line(clean(entry))
    keys = {column_key(key): key for key in entry} if isinstance(entry, dict) else {}
    speaker, text = (next((keys[key] for key in names if key in keys), None) for names in (SPEAKER_KEYS, TEXT_KEYS))
    if text is None or isinstance(entry[text], list | dict):
        raise UserError(_('turn {number} needs a "text", and may have a "speaker".').format(number=number))
    turn: Turn = {"speaker": as_text(entry.get(speaker)), "text": as_text(entry[text])}
    if extra := {key: value for key, value in entry.items() if key not in (speaker, text)}:
        turn["extra"] = storable(extra)
    return turn
