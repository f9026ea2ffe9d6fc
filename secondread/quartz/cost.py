"""How many model calls QUARTZ makes for a dialogue when none is saved."""

from secondread.quartz.settings import Settings


def full_calls(settings: Settings, *, stored: int = 0, standing: int = 0) -> int:
    """With `stored` summaries besides the writers', and `standing` questions besides the askers'."""
    summaries = len(settings.writers) + stored
    questions = len(settings.askers) * settings.questions + standing
    trial = min(questions, settings.trial_length or questions)

    def ranking(entrants: int, questions: int) -> int:
        each = settings.shuffles if settings.ranker == "listwise" else entrants
        return len(settings.judges) * questions * each if entrants > 1 else 0

    responders = len(settings.responders)
    writing = len(settings.writers) + len(settings.askers) + standing
    answering = (responders - 1) * trial + questions
    return writing + summaries * (answering + ranking(responders, trial)) + ranking(summaries, questions)
