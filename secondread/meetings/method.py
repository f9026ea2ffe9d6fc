"""Extracts, generates and merges, for each variant, and scores what comes of it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median

from secondread.engines.base import Draft, Draw, Generate, Reply
from secondread.engines.pool import Pool
from secondread.language import gettext as _
from secondread.language import gettext_noop
from secondread.meetings import prompts, sources
from secondread.meetings.extractors import Kind
from secondread.meetings.reading import Measured, Reader, Report
from secondread.meetings.records import Generator, Outcome, Read, Reading, Training, Variant, Written
from secondread.meetings.settings import Settings
from secondread.metrics.rouge import rouge
from secondread.metrics.tally import Case
from secondread.records import Dialogue, is_reference, reference_of
from secondread.text import clean

USUAL_TOKENS = 400
_FEWEST_TOKENS = 48
_MOST_TOKENS = 800
_NEIGHBOURS = 15
_TO_FINISH = 1.25
_NO_REPEAT = 3


@dataclass(frozen=True)
class Generators:
    models: Mapping[Generator, str]
    instructed: bool
    """Whether they need an instruction. An encoder–decoder does not, nor does a model that has been trained."""
    lengths: Sequence[tuple[int, int]] = ()
    """The tokens of each meeting that they learnt from, and of its reference."""

    def length_for(self, tokens: int) -> int:
        """The median reference of the meetings that are nearest in length."""
        nearest = sorted(self.lengths, key=lambda pair: abs(math.log((pair[0] + 1) / (tokens + 1))))[:_NEIGHBOURS]
        usual = median(reference for _meeting, reference in nearest) if nearest else min(USUAL_TOKENS, tokens / 3)
        return round(min(_MOST_TOKENS, usual if nearest else max(_FEWEST_TOKENS, usual)))


class Meetings:
    def __init__(
        self,
        pool: Pool,
        settings: Settings,
        reader: Reader,
        generators: Generators,
        report: Report = lambda *progress: None,
    ) -> None:
        self._pool, self._settings, self._reader, self._report = pool, settings, reader, report
        self._generators = generators
        self.variants = settings.variants(trained=Generator(Training.NONE) not in generators.models)

    def run(self, dialogues: Sequence[Dialogue]) -> list[Outcome]:
        longest = self._settings.summary_tokens or max([USUAL_TOKENS, *(n for _, n in self._generators.lengths)])

        def frame(dialogue: Dialogue) -> str:
            return max((self._prompt(dialogue, "", longest, part=part) for part in (False, True)), key=len)

        meetings = self._reader.measure(dialogues, frame, round(_TO_FINISH * longest))
        outcomes = [
            Outcome(passages=list(each.meeting.passages), chunks=[(c.start, c.stop) for c in each.meeting.chunks])
            for each in meetings
        ]
        for reading in self._readings():
            for outcome, choice in zip(outcomes, self._reader.choices(meetings, reading), strict=True):
                outcome.readings[reading.name] = Read(**choice._asdict())
        for variant in self.variants:
            self._write(variant, meetings, outcomes)
        for each, outcome in zip(meetings, outcomes, strict=True):
            outcome.scores = {kind: [round(s, 4) for s in scored.scores] for kind, scored in each.scored.items()}
            outcome.links = [link for scored in each.scored.values() for link in scored.links]
            self._score(each.meeting.dialogue, outcome)
        return outcomes

    def _readings(self) -> list[Reading]:
        """The baselines cost next to nothing, so every extractor's overlap has theirs beside it."""
        own = [variant.reading for variant in self.variants]
        baselines = [Reading(kind, each.keep) for each in own for kind in Kind if kind.is_baseline]
        return list(dict.fromkeys(own + baselines))

    def _write(self, variant: Variant, meetings: Sequence[Measured], outcomes: Sequence[Outcome]) -> None:
        model = self._generators.models[variant.generator]
        parts = [outcome.readings[variant.reading.name].parts for outcome in outcomes]
        requests = [self._request(m, part, len(own)) for m, own in zip(meetings, parts, strict=True) for part in own]
        progress = partial(self._report, gettext_noop("Writing summaries"), model)
        replies = iter(self._pool.ask(model, requests, progress))
        for each, own, outcome in zip(meetings, parts, outcomes, strict=True):
            answers = [next(replies) for _part in own]
            said = list(map(_sentences, answers))
            causes = [r.error or _("the reply was empty") for r, text in zip(answers, said, strict=True) if not text]
            if any(said):
                outcome.summaries[variant.name] = Written(sentences=sources.merged(each.meeting, own, said))
                problem = _("{name} lacks a part of the meeting: {cause}.")
            else:
                causes, problem = causes or [_unread(each, variant)], _("{name} has no summary: {cause}.")
            outcome.problems += [problem.format(name=variant.name, cause=cause) for cause in dict.fromkeys(causes)]

    def _request(self, measured: Measured, part: Sequence[int], parts: int) -> Draw | Generate:
        """A trained generator tends to stop early, so it is held to the length of the references."""
        whole = self._settings.summary_tokens or self._generators.length_for(sum(measured.counts))
        tokens = whole if parts == 1 else max(_FEWEST_TOKENS, round(whole / parts))
        prompt = self._prompt(measured.meeting.dialogue, measured.meeting.text(part), tokens, part=parts > 1)
        if self._generators.instructed:
            return Generate(prompt, round(_TO_FINISH * tokens))
        least = tokens if self._generators.lengths else 0
        return Draw(prompt, round(_TO_FINISH * tokens), 1, self._settings.beams, min_tokens=least, no_repeat=_NO_REPEAT)

    def _prompt(self, dialogue: Dialogue, text: str, tokens: int, *, part: bool) -> str:
        instructed = self._generators.instructed
        return prompts.instructed(text, dialogue.language, tokens, part=part) if instructed else prompts.bare(text)

    def _score(self, dialogue: Dialogue, outcome: Outcome) -> None:
        references = tuple(text for name, text in dialogue.summaries.items() if is_reference(name) and text)
        if not references:
            return
        for name, written in outcome.summaries.items():
            outcome.figures.rouge[name] = rouge(Case(written.text, references, dialogue.language))
        for reading in self._readings():
            if reading.kind != Kind.ALL and (best := outcome.readings[Reading(Kind.ORACLE, reading.keep).name].chunks):
                shared = set(outcome.readings[reading.name].chunks) & set(best)
                outcome.figures.overlap[reading.name] = len(shared) / len(best)


def _sentences(reply: Reply) -> list[str]:
    best: Draft | Reply = reply.drafts[0] if reply.drafts else reply
    return sources.sentences_of(prompts.without_preamble(clean(best.text)), unfinished=best.unfinished)


def _unread(measured: Measured, variant: Variant) -> str:
    if not measured.counts:
        return _("the meeting has no words")
    if variant.reading.kind == Kind.ORACLE and not reference_of(measured.meeting.dialogue):
        return _("the oracle needs a reference summary")
    return _("the model has no room for a passage")
