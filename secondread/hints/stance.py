"""Whether each word of a sentence is affirmed, denied or only supposed, after the manner of NegEx.

Speech has few stops and drops "ne", so a clause ends at the next subject or conjunction.
"""

from collections.abc import Sequence
from typing import NamedTuple

from secondread.entities.words import Word
from secondread.hints.lexicon import Lexicon

AFFIRMED, UNSURE, DENIED = 1, 0, -1

_STOPS = frozenset(".,;:!?()–—-…\n")
_REACH = 5
_NO_ROLE: frozenset[str] = frozenset()


class Stance(NamedTuple):
    value: int
    clause: int
    """The place of its clause's first word."""


def stances(words: Sequence[Word], lexicon: Lexicon, *, spoken: bool) -> list[Stance]:
    """One for each word."""
    roles = _roles(words, lexicon)
    values, clauses = [AFFIRMED] * len(words), _clauses(words, roles, spoken)
    ends = {clause: place + 1 for place, clause in enumerate(clauses)}
    content = [word.plain not in lexicon.grammar and word.plain not in _STOPS for word in words]
    for place, clause in enumerate(clauses):
        if roles[place] and _denies(roles, clause, place, spoken):
            first = _verb_before(roles, content, clause, place, spoken)
            ahead = [at for at in range(place, ends[clause]) if content[at]][: _REACH if spoken else None]
            for at in range(first, (ahead or [place])[-1] + 1):
                values[at] = DENIED
        elif "denial_behind" in roles[place] and not spoken and not any(content[place + 1 : ends[clause]]):
            # "Fièvre : non", "pouls absent".
            first = clauses[place - 1] if place and words[place - 1].plain == ":" else clause
            values[first : place + 1] = [DENIED] * (place + 1 - first)
    for place, clause in enumerate(clauses):
        if "unknown" in roles[place] and not spoken:
            values[clause : ends[clause]] = [UNSURE] * (ends[clause] - clause)
        elif "doubt" in roles[place]:
            stop = _doubt_ends(words, clauses, ends, content, place, spoken)
            values[place:stop] = [UNSURE] * (stop - place)
    return list(map(Stance, values, clauses))


def _roles(words: Sequence[Word], lexicon: Lexicon) -> list[frozenset[str]]:
    """Each cue's roles, on its first word. The "pas" of "sais pas" and "ou pas" denies nothing."""
    found, muted = [_NO_ROLE] * len(words), set()
    for first, stop, roles in lexicon.cues_in(words):
        found[first] |= roles
        if roles & {"no_denial", "doubt", "unknown"}:
            muted.update(range(first, stop))
    for place in muted:
        # "Ne prend plus de Xarelto" is a denial, and "plus de deux heures" is not.
        after_particle = any("particle" in earlier for earlier in found[max(0, place - 3) : place])
        kept = {"denial_after_verb"} if after_particle else set()
        found[place] = frozenset(role for role in found[place] if not role.startswith("denial") or role in kept)
    return found


def _clauses(words: Sequence[Word], roles: Sequence[frozenset[str]], spoken: bool) -> list[int]:
    found: list[int] = []
    clause, denying = 0, False
    for place, word in enumerate(words):
        goes_on = denying and word.plain in (",", "et", "(") and _list_goes_on(words, roles, place)
        subject = "weak_opener" in roles[place] and not denying and not (place and "opener" in roles[place - 1])
        answer = spoken and "no" in roles[place] and "denial" not in roles[place]
        opens = word.plain in _STOPS or "opener" in roles[place] or subject or answer
        if (opens and not goes_on) or (place and words[place - 1].plain == ":"):
            clause, denying = place, False
        denying = denying or "denial" in roles[place]
        found.append(clause)
    return found


def _list_goes_on(words: Sequence[Word], roles: Sequence[frozenset[str]], place: int) -> bool:
    """As in "pas de fièvre, de toux" and "no fever, chills or cough"."""
    if words[place].plain == "(" or (place + 1 < len(words) and "list_goes_on" in roles[place + 1]):
        return True
    for later in roles[place + 1 : place + 30]:
        if later & {"opener", "denial", "list_ends"}:
            return later >= {"list_ends"}
    return False


def _denies(roles: Sequence[frozenset[str]], clause: int, place: int, spoken: bool) -> bool:
    if "denial_after_verb" in roles[place]:
        before = roles[max(clause, place - 4) : place]
        return any("particle" in role for role in before) or (spoken and 1 < place - clause < 4)
    last = place + 1 == len(roles)
    return not (last and "denial_behind" in roles[place] and not spoken) and (
        "denial" in roles[place] or (not spoken and "denial_in_writing" in roles[place])
    )


def _verb_before(
    roles: Sequence[frozenset[str]], content: Sequence[bool], clause: int, place: int, spoken: bool
) -> int:
    """French denies a verb from behind: "ne respire pas", or only "respire pas"."""
    for at in range(place - 1, max(clause, place - 4) - 1, -1):
        if "particle" in roles[at]:
            return at
    return place - 1 if spoken and place > clause and content[place - 1] and "follows_verb" in roles[place] else place


def _doubt_ends(
    words: Sequence[Word],
    clauses: Sequence[int],
    ends: dict[int, int],
    content: Sequence[bool],
    place: int,
    spoken: bool,
) -> int:
    if not spoken:
        leading = not any(content[:place])
        return next(
            (at for at in range(place, len(words)) if words[at].plain in (",;" if leading else ";")), len(words)
        )
    said = next((at for at in range(place + 1, min(place + 6, len(words))) if content[at]), place)
    stopped = next((at for at in range(place, said) if words[at].plain in _STOPS), None)
    return stopped or ends[clauses[said]]
