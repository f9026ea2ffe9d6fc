"""Options' probabilities from the likeliest tokens of a reply. A chat server cannot score a text that it is given."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from secondread.engines.endpoint.completion import Token

_LEAD = b" \n*"
_WORTH_ASKING = 0.01
"""As a share of all the options' probability."""


class Share(NamedTuple):
    options: list[bytes]
    """Those that this part of the probability may belong to."""
    probability: float
    settled: bool


class Weighing:
    """A server shows the likeliest tokens only along the path that its reply took.

    A token off that path may be only the start of an option. Adding a reply that was forced through it settles that.
    Failing this, it counts for the one option that it can start; for none if there are several, as with "1" and "10".
    """

    def __init__(self, options: Sequence[str], tokens: Sequence[Token]) -> None:
        self._options = [option.encode() for option in options]
        self._after = _branches(tokens)
        self._none_in_sight = not any(share.options for share in self._shares(b"", 1.0))

    def add(self, forced: Sequence[Token]) -> None:
        """Not if its likeliest tokens are those left by a constraint, where the free favourite has lost its own."""
        after, first = _branches(forced), self._after[b""]
        favourite = max(first, key=first.__getitem__)
        listed = bool(forced and forced[0].top_logprobs)
        if not listed or math.isclose(after[b""].get(favourite, 0), first[favourite], rel_tol=0.25):
            for text, tokens in after.items():
                self._after[text] = tokens | self._after.get(text, {})

    def probabilities(self) -> tuple[float, ...]:
        shares = self._shares(b"", 1.0)
        return tuple(math.fsum(s.probability for s in shares if s.options == [option]) for option in self._options)

    def doubt(self, tried: Collection[str]) -> str:
        """The option to force next, if any is worth a call. A forced token's probability is given however low it is."""
        shares = self._shares(b"", 1.0)
        least = _WORTH_ASKING * sum(share.probability for share in shares if share.options)
        doubtful = [o.decode() for s in shares if not s.settled and s.probability > least for o in s.options]
        if self._none_in_sight:
            doubtful = [option.decode() for option in self._options]
        return max((option for option in doubtful if option not in tried), key=len, default="")

    def _shares(self, text: bytes, probability: float) -> list[Share]:
        """Splits the probability of the replies that start with `text`."""
        start = text.lstrip(_LEAD)
        whole = [o for o in self._options if start.startswith(o) and not start[len(o) : len(o) + 1].isalnum()]
        reached = sorted(whole, key=len)[-1:]
        longer = [option for option in dict.fromkeys(self._options) if option.startswith(start) and option != start]
        if longer and text in self._after:
            branches = [(text + token, probability * p) for token, p in self._after[text].items() if token]
            shares = [share for branch in branches for share in self._shares(*branch) if share.options]
            rest = probability - sum(share.probability for share in shares)
            return [*shares, Share(reached, max(0.0, rest), settled=True)]
        # An option that is a token by itself is not also spelt out in pieces.
        in_pieces = [option for option in longer if start and option not in self._after[b""]]
        return [Share(reached + in_pieces, probability, settled=not in_pieces)]


def _branches(tokens: Sequence[Token]) -> dict[bytes, dict[bytes, float]]:
    """For each start of a reply, the tokens that may follow."""
    after: dict[bytes, dict[bytes, float]] = {}
    text = b""
    for token in tokens:
        by_rank = sorted([token, *(token.top_logprobs or ())], key=lambda each: each.probability)
        after.setdefault(text, {each.spelling: each.probability for each in by_rank})
        text += token.spelling
    return after
