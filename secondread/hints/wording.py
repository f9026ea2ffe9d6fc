"""Each hint as a question to the reviewer. Hints are often wrong, so none reads as a verdict."""

from secondread.hints.records import Flag, Omission
from secondread.language import gettext as _
from secondread.language import gettext_noop

_LONGEST_QUOTE = 60
_PROMPTS = {
    "unsupported": gettext_noop("Does the dialogue say “{words}”?"),
    "number": gettext_noop("Is “{words}” in the dialogue?"),
    "dose": gettext_noop("Is “{words}” the dose in the dialogue?"),
    "drug": gettext_noop("Is the drug “{words}” named in the dialogue?"),
    "name": gettext_noop("Is the name “{words}” in the dialogue?"),
    "negation": gettext_noop("Does the dialogue say “{words}”, or the opposite?"),
    "allergy": gettext_noop("Is this allergy in the report: “{words}”?"),
    "medication": gettext_noop("Is this medication in the report: “{words}”?"),
    "age": gettext_noop("Is this age in the report: “{words}”?"),
    "duration": gettext_noop("Is this duration in the report: “{words}”?"),
    "decision": gettext_noop("Is this decision in the report: “{words}”?"),
    "question": gettext_noop("Does the report answer “{question}” with “{words}”?"),
}


def prompt(hint: Flag | Omission, report: str) -> str:
    """One line of plain text, in the reader's language."""
    words, question = (report[hint.start : hint.end], "") if isinstance(hint, Flag) else (hint.words, hint.question)
    return _(_PROMPTS[hint.kind]).format(words=_quoted(words), question=_quoted(question, 2 * _LONGEST_QUOTE))


def _quoted(text: str, most: int = _LONGEST_QUOTE) -> str:
    line = " ".join(text.replace("**", "").split()).rstrip(" .;,")
    return line if len(line) <= most else (line[:most].rpartition(" ")[0] or line[:most]).rstrip(" .;,") + "…"
