"""Options' probabilities from the likeliest tokens of a reply. A chat server cannot score a text that it is given."""

import math
from collections.abc import Sequence

from secondread.engines.endpoint.completion import Token

_LEAD = b" \n*"
_WORTH_ASKING = 0.001


class Weighing:
    """A server shows the likeliest tokens only along the path that its reply took.

    Off that path, a token that can start only one option counts for it. One that may start several, as "1" does for
    "1" and "10", counts for none until a reply that was forced through it is added.
    """

    def __init__(self, options: Sequence[str], tokens: Sequence[Token]) -> None:
        self._options = options
        self._spellings = list(dict.fromkeys(option.encode() for option in options))
        self._after = _branches(tokens)

    def add(self, forced: Sequence[Token]) -> None:
        """Left out if the server reports probabilities after the constraint, as the first token's then differs."""
        if forced:
            free = self._after[b""].get(forced[0].spelling, 0)
            if math.isclose(forced[0].probability, free, rel_tol=0.25):
                self._after = _branches(forced) | self._after

    def probabilities(self) -> tuple[float, ...]:
        shares = self._shares(b"", 1.0)
        return tuple(sum((p for owners, p in shares if owners == [option.encode()]), 0.0) for option in self._options)

    def doubts(self) -> list[str]:
        """The options to force, so as to share out what is still in doubt."""
        doubtful = [owners for owners, p in self._shares(b"", 1.0) if len(owners) > 1 and p >= _WORTH_ASKING]
        return list(dict.fromkeys(max(owners, key=len).decode() for owners in doubtful))

    def _shares(self, text: bytes, probability: float) -> list[tuple[list[bytes], float]]:
        """Splits the probability of the replies that start with `text`, by the options that each part may be."""
        start = text.lstrip(_LEAD)
        whole = [o for o in self._spellings if start.startswith(o) and not start[len(o) : len(o) + 1].isalnum()]
        reached = sorted(whole, key=len)[-1:]
        longer = [option for option in self._spellings if option.startswith(start) and option != start]
        if longer and text in self._after:
            branches = [(text + token, probability * p) for token, p in self._after[text].items() if token]
            shares = [share for branch in branches for share in self._shares(*branch) if share[0]]
            return [*shares, (reached, max(0.0, probability - sum(p for _owners, p in shares)))]
        # An option that is a token by itself is not also spelt out in pieces.
        in_pieces = [option for option in longer if start and option not in self._after[b""]]
        return [(reached + in_pieces, probability)]


def _branches(tokens: Sequence[Token]) -> dict[bytes, dict[bytes, float]]:
    """For each start of a reply, the tokens that may follow."""
    after: dict[bytes, dict[bytes, float]] = {}
    text = b""
    for token in tokens:
        by_rank = sorted([token, *(token.top_logprobs or ())], key=lambda each: each.probability)
        after.setdefault(text, {each.spelling: each.probability for each in by_rank})
        text += token.spelling
    return after
