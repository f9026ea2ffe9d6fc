"""Turns, from `Speaker: text` lines or from a JSON list."""

import re
from typing import Any

from secondread.errors import UserError
from secondread.formats.tables import as_text, column_key
from secondread.records import Turn
from secondread.text import clean

# A speaker has up to four words and a letter. The colon is not that of a time or an address.
_LINE = re.compile(r"(?P<speaker>[^\s:：,;?!]{1,30}(?:[ \xa0][^\s:：,;?!]{1,30}){0,3})\s*[:：](?!//)\s*(?P<text>.*)")
_LETTER = re.compile(r"[^\W\d_]")
SPEAKER_KEYS = ("speaker", "role", "locuteur", "from", "name")
TEXT_KEYS = ("text", "utterance", "content", "texte", "value")


def parse_turns(text: str) -> list[Turn]:
    """A line with no speaker continues the turn above. Prose, even with the odd colon in it, is one turn."""
    text = clean(text)
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    splits = [_split(line) for line in lines]
    speakers = [split["speaker"] for split in splits if split["speaker"]]
    exchange = bool(splits and splits[0]["speaker"]) and 1 < len(set(speakers)) < len(speakers)
    if lines and not exchange and 2 * len(speakers) < len(lines):
        return [{"speaker": "", "text": text}]
    turns: list[Turn] = []
    for split in splits:
        if split["speaker"] or not turns:
            turns.append(split)
        else:
            turns[-1]["text"] = f"{turns[-1]['text']}\n{split['text']}".lstrip()
    return turns


def read_turns(value: Any) -> list[Turn]:
    if isinstance(value, dict):
        raise UserError("the dialogue must be text or a list of turns, not an object.")
    if not isinstance(value, list):
        return parse_turns(as_text(value))
    return [_turn(entry, number) for number, entry in enumerate(value, 1)]


def _split(line: str) -> Turn:
    match = _LINE.fullmatch(line)
    if match is None or not _LETTER.search(match["speaker"]):
        return {"speaker": "", "text": line}
    if match["speaker"][-1].isdigit() and line[match.end("speaker") + 1 :][:1].isdigit():
        return {"speaker": "", "text": line}
    return {"speaker": match["speaker"].strip('"'), "text": match["text"]}


def _turn(entry: Any, number: int) -> Turn:
    if isinstance(entry, str):
        return _split(clean(entry))
    cells = {column_key(key): value for key, value in entry.items()} if isinstance(entry, dict) else {}
    text = next((key for key in TEXT_KEYS if key in cells), None)
    if text is None or isinstance(cells[text], list | dict):
        raise UserError(f'turn {number} needs a "text", and may have a "speaker".')
    speaker = next((cells[key] for key in SPEAKER_KEYS if key in cells), "")
    return {"speaker": as_text(speaker), "text": as_text(cells[text])}
