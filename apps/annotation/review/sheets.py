"""A report as its reviewer gets it: the call, the draft in sections, and hints. Nothing here names a system."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from apps.annotation import blind
from apps.annotation.blind import BlindItem
from apps.annotation.design import design_of
from apps.annotation.models import Assignment, Study
from apps.annotation.review.models import Prepared, Worksheet
from secondread.hints import find_hints
from secondread.hints.records import Case, Hints
from secondread.hints.wording import prompt
from secondread.review.correcting import Corrected, corrected
from secondread.review.sections import Part, is_placeholder, is_vacant, readable, split
from secondread.review.template import LOOSE, Template
from secondread.review.work import Work, section_at, sentence_spans


@dataclass(frozen=True)
class Sheet:
    item: BlindItem
    template: Template
    parts: list[Part]
    hints: Hints | None

    @property
    def report(self) -> str:
        return self.item.summaries[0]

    def settled(self, work: Work) -> Work:
        return work.settled(self.report, self.parts, self.template, self.item.turns)

    def corrected(self, work: Work) -> Corrected:
        return corrected(self.report, self.parts, self.template, work, self.item.language)

    def stored(self) -> dict[str, Any]:
        return {"parts": list(map(asdict, self.parts)), "hints": self.hints and asdict(self.hints)}

    def sections(self) -> list[dict[str, Any]]:
        """In the template's order. `before` is what lies between a sentence and the last, such as a bullet."""
        titles, support = self.template.titles(), self.hints.support if self.hints else ()
        found = {key: _section(key, title) for key, title in titles.items()}
        number = 0
        for part in self.parts:
            own, reached = found[part.key], part.body
            own["headings"] += [readable(self.report[part.start : part.body]).strip(" \t#*_|:")] * part.reworded
            for start, end in part.sentences:
                text, gap = self.report[start:end], readable(self.report[reached:start])
                if reached == part.body:
                    gap = "\n" * bool(own["sentences"]) + gap.lstrip()
                gap = re.sub(r"\s*\n\s*", "\n", gap)
                own["sentences"].append(
                    {"number": number, "start": start, "end": end, "text": text, "before": gap}
                    | {"placeholder": is_placeholder(text), "vacant": is_vacant(text)}
                    | {"turns": list(support[number]) if support else []}
                )
                number, reached = number + 1, end
            own["after"] += readable(self.report[reached : part.end]).strip(" \t\n*_|#")
            own["missing"] = False
        return [
            own
            for key, own in found.items()
            if key != LOOSE or own["sentences"] or own["after"] or not self.template.sections
        ]

    def prompts(self) -> Iterator[dict[str, Any]]:
        """The hints as a reviewer reads them: omissions first, as nothing in the report draws the eye to them."""
        if self.hints is None:
            return
        where: dict[str, Any]
        for number, each in enumerate(self.hints.omissions):
            where = {"start": None, "end": None, "section": self.template.home_of(each.kind), "turns": list(each.turns)}
            yield {"id": f"omission-{number}", "kind": each.kind, "prompt": prompt(each, self.report)} | where
        spans = sentence_spans(self.parts)
        for number, flag in sorted(enumerate(self.hints.flags), key=lambda pair: pair[1].start):
            near = next((own for (_, end), own in zip(spans, self.hints.support, strict=True) if flag.start < end), ())
            where = {"start": flag.start, "end": flag.end, "section": section_at(self.parts, flag.start)}
            words = {"id": f"flag-{number}", "kind": flag.kind, "prompt": prompt(flag, self.report)}
            yield words | where | {"turns": list(flag.turns or near)}


def fresh_sheet(study: Study, assignment: Assignment) -> Sheet:
    """With the worker's hints if it has been there, and otherwise those that need no model."""
    phase, item = design_of(study).phases[assignment.phase], blind.blind_item(study, assignment)
    if phase.hints and (prepared := Prepared.objects.filter(slot=assignment.order[0]).first()):
        return stored_sheet(study, assignment, prepared)
    parts = split(item.summaries[0], phase.template)
    hints = find_hints(Case(item.turns, item.language, item.summaries[0], parts)) if phase.hints else None
    return Sheet(item, phase.template, parts, hints)


def stored_sheet(study: Study, assignment: Assignment, row: Worksheet | Prepared) -> Sheet:
    template, hints = design_of(study).phases[assignment.phase].template, row.hints and Hints.from_json(row.hints)
    return Sheet(blind.blind_item(study, assignment), template, list(map(Part.from_json, row.parts)), hints)


def _section(key: str, title: str) -> dict[str, Any]:
    return {"key": key, "title": title, "missing": True, "headings": [], "sentences": [], "after": ""}
