"""Potato's files, of versions 1 and 2: the task's settings, each rater's saved state, and the exports."""

from collections.abc import Sequence

from secondread.formats.ratings.answers import Answers
from secondread.formats.ratings.entries import Entries
from secondread.formats.ratings.potato.saved import read_saved, wrote
from secondread.formats.ratings.potato.schemes import add_answers
from secondread.formats.ratings.potato.task import Tasks
from secondread.formats.source import Source
from secondread.formats.tables import Table

__all__ = ["Tasks", "read", "wrote"]


def read(files: Sequence[tuple[Source, Table]], tasks: Tasks) -> Entries:
    answers = Answers([source for source, _ in files], "Potato")
    add_answers(answers, read_saved(files, tasks, answers))
    return answers.entries()
