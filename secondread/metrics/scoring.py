"""Scores a system's summaries against the references, and says which dialogues it could not."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

from secondread.agreement.intervals import Estimate
from secondread.errors import UserError
from secondread.formats import languages
from secondread.language import gettext as _
from secondread.language import gettext_noop, numeral
from secondread.metrics import bertscore, bleu, rouge
from secondread.metrics.tally import Case, Tally
from secondread.records import Dialogue, is_reference
from secondread.text import and_more

METRICS = ("rouge", "bleu", "bertscore")
DEFAULT_METRICS = ("rouge", "bleu")
"""Those that need no model."""
TITLES = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L", "bleu": "BLEU", "bertscore": "BERTScore"}

_REMARKS = {
    "no_summary": gettext_noop("Left out, with no summary by {system} ({n}): {ids}."),
    "no_reference": gettext_noop("Left out, with no reference ({n}): {ids}."),
    "empty": gettext_noop("Scored 0, as the summary by {system} is empty ({n}): {ids}."),
    "unpaired": gettext_noop("Left out of the difference, with no summary by {against} ({n}): {ids}."),
    "empty_against": gettext_noop("Scored 0, as the summary by {against} is empty ({n}): {ids}."),
}


@dataclass(frozen=True)
class Scores:
    system: str
    against: str
    references: list[str]
    dialogues: int
    """How many were scored."""
    values: dict[str, Estimate]
    """From 0 to 100, under the keys of `TITLES`."""
    differences: dict[str, Estimate]
    """The system's score less that of `against`, on the dialogues that both summarised."""
    signatures: dict[str, str]
    ids: dict[str, list[str]]
    """The dialogues that were left out or scored 0, by cause."""
    notes: list[str]
    """All that a reader should be told beside the figures."""

    def as_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {
            key: value.as_json() | {"signature": self.signatures[key]} for key, value in self.values.items()
        }
        if self.against:
            document |= {"against": self.against, "difference": {k: d.as_json() for k, d in self.differences.items()}}
        about = {"system": self.system, "references": self.references, "dialogues": self.dialogues}
        return document | about | {"ids": self.ids, "notes": self.notes}


def score(
    dialogues: Sequence[Dialogue],
    system: str,
    *,
    references: Sequence[str] = (),
    metrics: Sequence[str] = DEFAULT_METRICS,
    against: str = "",
    bertscore_model: str = "",
    bertscore_layer: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Scores:
    """Without `references`, every one of a dialogue's counts, except any that is itself being scored.

    BERTScore, which alone is slow, tells `progress` how many summaries are done, and of how many.
    """
    metrics = _checked(metrics)
    references = _references(dialogues, [system, against] if against else [system], references)
    with_summary = [d for d in dialogues if system in d.summaries]
    scored = [d for d in with_summary if _texts(d, references)]
    paired = [row for row, d in enumerate(scored) if against in d.summaries]
    if not scored or (against and not paired):
        message = _("No dialogue has both a reference and a summary by each of: {systems}.")
        raise UserError(message.format(systems=", ".join(filter(None, [system, against]))))

    cases = [
        Case(d.summaries[system], _texts(d, references), language)
        for d, language in zip(scored, _languages(scored, references), strict=True)
    ]
    cases += [Case(scored[row].summaries[against], cases[row].references, cases[row].language) for row in paired]
    notable = {
        "no_summary": [d for d in dialogues if system not in d.summaries],
        "no_reference": [d for d in with_summary if not _texts(d, references)],
        "empty": [d for d in scored if not d.summaries[system].strip()],
    }
    if against:
        notable["unpaired"] = [d for d in scored if against not in d.summaries]
        notable["empty_against"] = [scored[row] for row in paired if not scored[row].summaries[against].strip()]
    ids = {cause: [d.id for d in found] for cause, found in notable.items()}
    notes = _remarks(ids, system, against)

    tallies: dict[str, Tally] = {}
    if "rouge" in metrics:
        tallies |= rouge.tallies(cases)
    if "bleu" in metrics:
        tallies |= bleu.tallies(cases)
    if "bertscore" in metrics:
        tallies |= bertscore.tallies(cases, bertscore_model, bertscore_layer, notes.append, progress)
    own, others = range(len(scored)), range(len(scored), len(cases))
    return Scores(
        system=system,
        against=against,
        references=[name for name in references if any(d.summaries.get(name) for d in scored)],
        dialogues=len(scored),
        values={key: tally.estimate(own) for key, tally in tallies.items()},
        differences={key: tally.difference(paired, others) for key, tally in tallies.items() if against},
        signatures=signatures(tallies, {case.language for case in cases}, {len(case.references) for case in cases}),
        ids=ids,
        notes=notes,
    )


def signatures(tallies: Mapping[str, Tally], spoken: Set[str], references: Set[int]) -> dict[str, str]:
    """`spoken` holds the cases' languages, and `references` their numbers of references."""
    spread = f"{min(references)}-{max(references)}" if len(references) > 1 else min(references)
    setting = f"lang:{','.join(sorted(spoken))}|nrefs:{spread}"
    return {key: f"{key}|{setting}|{tally.method}" for key, tally in tallies.items()}


def _checked(metrics: Sequence[str]) -> list[str]:
    for name in metrics or [""]:
        if name.lower() not in METRICS:
            message = _('"{name}" is not a metric. Choose among {metrics}.')
            raise UserError(message.format(name=name, metrics=", ".join(METRICS)))
    return [name.lower() for name in metrics]


def _references(dialogues: Sequence[Dialogue], systems: Sequence[str], chosen: Sequence[str]) -> list[str]:
    known = sorted({name for dialogue in dialogues for name in dialogue.summaries})
    if not known:
        raise UserError(_("There are no summaries to score."))
    for name in (*systems, *chosen):
        if name not in known:
            message = _('No summary is by "{name}". The systems are: {known}.')
            raise UserError(message.format(name=name, known=and_more(known, 40)))
    if chosen:
        return list(dict.fromkeys(chosen))
    if not (usual := list(filter(is_reference, known))):
        message = _(
            'No summary is named "reference". Say which of these is the reference '
            "(on the command line, --reference NAME): {known}."
        )
        raise UserError(message.format(known=and_more(known, 40)))
    return [name for name in usual if name not in systems] or usual


def _texts(dialogue: Dialogue, references: Sequence[str]) -> tuple[str, ...]:
    return tuple(text for name in references if (text := dialogue.summaries.get(name, "")).strip())


def _languages(dialogues: Sequence[Dialogue], references: Sequence[str]) -> list[str]:
    """A file of summaries alone has no turns to tell the language by, so its references do."""
    detected = iter(languages.detect([" ".join(_texts(d, references)) for d in dialogues if not d.language]))
    return [dialogue.language or next(detected) for dialogue in dialogues]


def _remarks(ids: Mapping[str, list[str]], system: str, against: str) -> list[str]:
    return [
        _(_REMARKS[cause]).format(system=system, against=against, n=numeral(len(found)), ids=and_more(found, 10))
        for cause, found in ids.items()
        if found
    ]
