"""Which dialogues train, which choose the checkpoint, and which are summarised."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from secondread.records import is_test_split
from secondread.text import digest

Role = Literal["train", "dev", "test"]
_SHARES: dict[Role, float] = {"test": 0.2, "dev": 0.1}


class Entry(NamedTuple):
    text: str
    """The dialogue, or a fingerprint of it."""
    split: str
    label: str
    teaches: bool
    """Whether it has what there is to learn from."""


def roles(entries: Sequence[Entry], seed: int = 0) -> list[Role | None]:
    """The corpus's own splits stand. One that it lacks is drawn from the training dialogues, by call type.

    Each type keeps a dialogue for training, so a type with one example is never tested. Copies of a text are drawn
    together. A copy, in another split, of one of the corpus's own test or validation dialogues has no role: it would
    teach the answer, or count twice. Any other dialogue with nothing to teach is there to be summarised.
    """
    named = [role_of(entry.split) for entry in entries]
    fixed: dict[str, Role] = {
        e.text: r for role in ("dev", "test") for e, r in zip(entries, named, strict=True) if r == role
    }
    copies = [
        fixed.get(entry.text, own) != own and (entry.teaches or fixed[entry.text] == "test")
        for entry, own in zip(entries, named, strict=True)
    ]
    free = defaultdict(set)
    for entry in entries:
        if entry.teaches and entry.text not in fixed:
            free[entry.label].add(entry.text)
    size = len(set().union(*free.values()))
    # Type after type, each in a seeded order: evenly spaced picks from this row are then stratified.
    row = [text for label in sorted(free) for text in sorted(free[label], key=lambda text: digest(seed, text))[1:]]
    for role, share in _SHARES.items():
        if role not in named and (count := min(len(row), round(share * size))):
            fixed |= {row[int((n + 0.5) * len(row) / count)]: role for n in range(count)}
            row = [text for text in row if text not in fixed]
    return [
        None if copy else fixed.get(entry.text, "train") if entry.teaches else "test"
        for entry, copy in zip(entries, copies, strict=True)
    ]


def role_of(split: str) -> Role:
    return "test" if is_test_split(split) else "dev" if re.search(r"(?i)dev|val", split) else "train"
