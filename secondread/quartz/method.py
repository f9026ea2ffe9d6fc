"""Steps 1 and 2 of QUARTZ for a batch of dialogues. Each stage hands a model all its requests at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from secondread.engines.base import Generate, Reply, Request
from secondread.engines.pool import Pool
from secondread.prompts import Task, fill, header
from secondread.quartz.questions import Pair, is_absent, merge_pairs, pairs_pattern, read_pairs, says_nothing
from secondread.quartz.ranking import Ask, Contest, rank
from secondread.quartz.scores import Standing, standings
from secondread.quartz.settings import Settings
from secondread.records import Dialogue, transcript
from secondread.text import clean

STAGES = ("Writing summaries and questions", "Answering from the summaries", "Ranking responders", "Ranking summaries")
_PAIR_TOKENS = 48
_ANSWER_TOKENS = 40

Report = Callable[[str, str, int, int], None]
"""Told the stage, the model at work, and how many of how many requests it has done."""


@dataclass
class Candidate:
    """A summary in the running."""

    name: str
    text: str
    author: str | None
    """The model that wrote it, if known."""
    answers: dict[str, list[str | None]] = field(default_factory=dict)
    """By responder, for each question. None is "not in the summary"."""
    responders: list[Standing] = field(default_factory=list)

    @property
    def best_answers(self) -> list[str | None]:
        return self.answers[next(standing.name for standing in self.responders if standing.won)]


@dataclass
class Outcome:
    """Everything that a dialogue's selection was decided from."""

    dialogue: Dialogue
    candidates: list[Candidate]
    pairs: list[Pair] = field(default_factory=list)
    standings: list[Standing] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def winner(self) -> str | None:
        if len(self.candidates) == 1:
            return self.candidates[0].name
        return next((standing.name for standing in self.standings if standing.won), None)

    def note(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)


@dataclass(frozen=True)
class Quartz:
    pool: Pool
    settings: Settings
    task: Task
    report: Report = lambda *progress: None

    def run(self, dialogues: Sequence[Dialogue], authors: Mapping[str, str] | None = None) -> list[Outcome]:
        """Picks among each dialogue's own `summaries` and those that the writers add.

        `authors` names the model behind any of the former. A summary under a writer's name is that writer's, which
        then writes none. A dialogue that cannot be decided has no winner, and its `problems` say why.
        """
        authors = {model: model for model in self.settings.writers} | dict(authors or {})
        outcomes = [
            Outcome(d, [Candidate(name, text, authors.get(name)) for name, text in d.summaries.items()])
            for d in dialogues
        ]
        self._write(outcomes)
        self._answer([outcome for outcome in outcomes if outcome.pairs])
        ready = [outcome for outcome in outcomes if any(candidate.answers for candidate in outcome.candidates)]
        self._rank_responders(ready)
        self._rank_summaries(ready)
        for outcome in outcomes:
            if not outcome.candidates:
                outcome.note("There is no summary to choose from.")
            elif not outcome.pairs:
                outcome.note("There is no question to test the summaries with.")
        return outcomes

    def _write(self, outcomes: list[Outcome]) -> None:
        """Both prompts open with the dialogue, so one batch lets a model read it once."""
        settings, task, count = self.settings, self.task, self.settings.questions
        for model in dict.fromkeys(settings.writers + settings.askers):
            jobs: list[tuple[Outcome, Generate]] = []
            for outcome in outcomes:
                values = {"dialogue": transcript(outcome.dialogue.turns), "header": header(outcome.dialogue.label)}
                if model in settings.writers and model not in outcome.dialogue.summaries:
                    jobs.append((outcome, Generate(fill(task.summary, **values), task.summary_tokens)))
                if model in settings.askers:
                    prompt = fill(task.questions, count=count, **values)
                    jobs.append((outcome, Generate(prompt, _PAIR_TOKENS * count, pairs_pattern(count))))
            replies = self._ask(STAGES[0], model)([request for _, request in jobs])
            asked = []
            for (outcome, request), reply in zip(jobs, replies, strict=True):
                if request.pattern:
                    asked.append((outcome, reply))
                else:
                    self._take_summary(outcome, model, reply)
            self._take_pairs(model, asked)

    def _take_summary(self, outcome: Outcome, model: str, reply: Reply) -> None:
        if not (text := clean(reply.text)):
            outcome.note(f"{model} wrote no summary: {reply.error or 'its reply was empty'}.")
            return
        if reply.unfinished:
            outcome.note(f"The summary by {model} was stopped at the limit of {self.task.summary_tokens} tokens.")
        outcome.candidates.append(Candidate(model, text, model))

    def _take_pairs(self, model: str, asked: list[tuple[Outcome, Reply]]) -> None:
        """Encoder–decoders such as T5 write bare questions, which they are then made to answer from the dialogue."""
        read = [read_pairs(clean(r.text), model, unfinished=r.unfinished)[: self.settings.questions] for _, r in asked]
        requests = [
            self._question(transcript(outcome.dialogue.turns), pair)
            for (outcome, _), pairs in zip(asked, read, strict=True)
            for pair in pairs
            if not pair.answer
        ]
        answers = iter(self._ask(STAGES[0], model)(requests))
        for (outcome, reply), pairs in zip(asked, read, strict=True):
            if not pairs:
                outcome.note(f"{model} wrote no questions: {reply.error or 'its reply could not be read'}.")
            complete = [pair if pair.answer else replace(pair, answer=_first_line(next(answers))) for pair in pairs]
            outcome.pairs = merge_pairs(outcome.pairs + complete, self.task.absent)

    def _question(self, text: str, pair: Pair) -> Generate:
        prompt = fill(self.task.answer, summary=text, question=pair.question, absent=self.task.absent)
        return Generate(prompt, _ANSWER_TOKENS)

    def _answer(self, outcomes: list[Outcome]) -> None:
        requests = [self._question(c.text, pair) for o in outcomes for c in o.candidates for pair in o.pairs]
        for model in self.settings.responders:
            replies = iter(self._ask(STAGES[1], model)(requests))
            for outcome in outcomes:
                for candidate in outcome.candidates:
                    own = [next(replies) for _ in outcome.pairs]
                    # A failed call is not an answer of "not in the summary", so the responder sits this one out.
                    if error := next((reply.error for reply in own if reply.error), ""):
                        outcome.note(f"{model} could not answer from the summary by {candidate.name}: {error}.")
                    else:
                        empty = says_nothing(candidate.text)
                        candidate.answers[model] = [
                            None if empty or is_absent(line, self.task.absent) else line
                            for line in map(_first_line, own)
                        ]

    def _rank_responders(self, outcomes: list[Outcome]) -> None:
        entries = [(outcome, c) for outcome in outcomes for c in outcome.candidates if c.answers]
        fields = [(outcome, {model: model for model in c.answers}, list(c.answers.values())) for outcome, c in entries]
        for (_, candidate), table in zip(entries, self._judge(STAGES[2], fields), strict=True):
            candidate.responders = table

    def _rank_summaries(self, outcomes: list[Outcome]) -> None:
        fields = []
        for outcome in outcomes:
            answered = [c for c in outcome.candidates if c.answers]
            fields.append((outcome, {c.name: c.author for c in answered}, [c.best_answers for c in answered]))
        for outcome, table in zip(outcomes, self._judge(STAGES[3], fields), strict=True):
            outcome.standings = table

    def _judge(
        self, stage: str, fields: Sequence[tuple[Outcome, Mapping[str, str | None], list[list[str | None]]]]
    ) -> list[list[Standing]]:
        """A field is a dialogue, its entrants' authors, and each entrant's answers to the questions."""
        contests = [
            Contest(pair, tuple(answers))
            for outcome, _, sheets in fields
            for pair, *answers in zip(outcome.pairs, *sheets, strict=True)
        ]
        streams = {
            judge: iter(rank(contests, self._ask(stage, judge), self.task, self.settings))
            for judge in self.settings.judges
        }
        tables = []
        for outcome, authors, _ in fields:
            rankings = {judge: [next(stream) for _ in outcome.pairs] for judge, stream in streams.items()}
            for judge, ranked in rankings.items():
                for problem in filter(None, (ranking.problem for ranking in ranked)):
                    outcome.note(f"{judge} failed to rank some answers: {problem}.")
            tables.append(standings(authors, rankings, self.settings, lot=outcome.dialogue.turns))
        return tables

    def _ask(self, stage: str, model: str) -> Ask:
        def ask(requests: Sequence[Request]) -> list[Reply]:
            return self.pool.ask(model, requests, lambda done, total: self.report(stage, model, done, total))

        return ask


def _first_line(reply: Reply) -> str:
    return clean(reply.text).partition("\n")[0]
