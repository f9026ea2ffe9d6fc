"""QUARTZ as its paper describes it: every call is made, and every shuffle votes. Only the tie rule is ours."""

from collections.abc import Sequence
from itertools import islice

from secondread.engines.base import Generate, Reply, Request
from secondread.engines.pool import Pool, Progress
from secondread.quartz.method import STAGES, Quartz, can_answer
from secondread.quartz.outcome import Known, Outcome
from secondread.quartz.ranking import Contest, Ranking, ballot, merged, read_vote, shuffles


class EveryCall(Pool):
    """No cache, and a request that repeats another goes to the model again."""

    def ask(self, model: str, requests: Sequence[Request], progress: Progress | None = None) -> list[Reply]:
        if progress:
            progress(0, len(requests))
        replies = dict(self._engine(model).generate([r for r in requests if isinstance(r, Generate)]))
        for reply in replies.values():
            self.usage.update(requests=1, calls=1, prompt_tokens=reply.prompt_tokens, reply_tokens=reply.reply_tokens)
        return [replies[index] for index in range(len(requests))]


class PaperQuartz(Quartz):
    def _answer(self, outcomes: list[Outcome]) -> None:
        """Also puts the questions to summaries that can answer none, and discards the replies."""
        idle = [
            self._question(c.text, p) for o in outcomes for c in o.candidates if not can_answer(o, c) for p in o.pairs
        ]
        for model in self.settings.responders:
            self._ask(STAGES[1], model)(idle)
        super()._answer(outcomes)

    def _rank(self, stage: str, judge: str, contests: list[tuple[Known, Contest]]) -> list[Ranking]:
        """A judge sees each distinct answer once, so these prompts are never longer than the paper's."""
        polls = [(contest, shuffles(contest, self.settings)) for _known, contest in contests]
        requests = [
            ballot(contest.pair, [contest.answers[contest.groups[n][0]] or "" for n in shown] or ["-"], self.task)
            for contest, own in polls
            for shown in own
        ]
        replies = iter(self._ask(stage, judge)(requests))
        return [
            merged(contest, [vote for vote in map(read_vote, islice(replies, len(own)), own) if vote])
            for contest, own in polls
        ]
