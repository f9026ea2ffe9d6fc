"""Made-up data for tests."""

import json

from secondread.formats.source import Source

SMALL_CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL_T5 = "google/flan-t5-small"
SYSTEMS = ["kestrel", "osprey"]


def lines(count=6):
    """In each dialogue one summary is "Good" and one "Poor", and the systems take turns at being good."""
    return [
        {
            "id": f"call-{n}",
            "language": "en",
            "dialogue": f"Doctor: What is wrong on day {n}?\nPatient: My knee hurts.",
            "summaries": {SYSTEMS[n % 2]: f"Good note {n}.", SYSTEMS[1 - n % 2]: f"Poor note {n}."},
            "private": "for researchers only",
        }
        for n in range(count)
    ]


def graded(count=6, systems="abc"):
    """Each summary states its system's grade: a is best, with 1."""
    return [
        {
            "id": f"call-{n}",
            "language": "en",
            "dialogue": f"Doctor: What is wrong on day {n}?\nPatient: My knee hurts.",
            "summaries": {system: f"Grade {grade} on day {n}." for grade, system in enumerate(systems, 1)},
        }
        for n in range(count)
    ]


def grades(summaries):
    return [int(text.split()[1]) for text in summaries]


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def source(name, content):
    return Source(name, content if isinstance(content, bytes) else content.encode())
