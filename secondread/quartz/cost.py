"""How many model calls QUARTZ makes for a dialogue when none is saved."""

from secondread.quartz.settings import Settings


def full_calls(settings: Settings, *, stored: int = 0, standing: int = 0) -> int:
    """With `stored` summaries besides the writers', and `standing` questions besides the askers'."""
    summaries = len(settings.writers) + stored
    questions = len(settings.askers) * settings.questions + standing

    def ranking(entrants: int) -> int:
        each = settings.shuffles if settings.ranker == "listwise" else entrants
        return len(settings.judges) * questions * each if entrants > 1 else 0

    responders = len(settings.responders)
    writing = len(settings.writers) + len(settings.askers) + standing
    return writing + summaries * (responders * questions + ranking(responders)) + ranking(summaries)
