"""A review study's downloads that hold clinical text."""

from itertools import chain

from apps.annotation.documents import Content
from apps.annotation.models import Study
from apps.annotation.review import signed, training
from secondread.formats.dialogues import json_lines, json_list
from secondread.formats.tables import csv_lines

FILES = ("reviews.json", "reviews.txt", "marks.csv", "training.jsonl")


def review_file(study: Study, name: str, *, names: bool = False) -> Content:
    """`name` is one of `FILES`. A signed report always names who signed it; `names` is for the marks."""
    if name == "training.jsonl":
        return json_lines(training.lines(training.training_set(study)))
    if name == "marks.csv":
        return csv_lines(chain([signed.MARK_COLUMNS], signed.mark_rows(study, names=names)))
    if name == "reviews.json":
        return json_list(signed.all_records(study))
    return (f"{signed.as_text(record)}\n{'-' * 40}\n\n" for record in signed.all_records(study))
