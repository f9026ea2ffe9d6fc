"""A dashboard and an item, as the `study` command prints them."""

from typing import Any

from apps.annotation.protocols import SIDES
from secondread.records import transcript
from secondread.reporting.parts import Table, count, figure
from secondread.reporting.text import table_text


def dashboard_text(board: dict[str, Any]) -> str:
    lines = [
        f"Phase {p['phase']}: {p['complete']:,} of {p['items']:,} items have all their ratings."
        for p in board["phases"]
    ]
    pace = board["pace"]
    lines.append(f"{pace['last_24_hours']:,} ratings in the last 24 hours; {pace['ratings_left']:,} to go.")
    rows = [
        [
            row["name"],
            row["pseudonym"],
            count(row["rated"]),
            figure(row["median_seconds"], ".1f"),
            figure((row["agreement"] or {}).get("exact"), ".0%"),
            figure((row["agreement"] or {}).get("beyond_chance")),
            figure((row["first_shown"] or {}).get("value"), ".0%"),
            f"{row['checks']['failed']} of {row['checks']['given']}" * bool(row["checks"]["given"]),
            f"excluded: {row['excluded']}" if row["excluded"] else "; ".join(row["flags"]),
        ]
        for row in board["raters"]
    ]
    header = ["Name", "Alias", "Rated", "Seconds", "Agrees", "Beyond chance", "Chose A", "Failed checks", ""]
    return "\n".join([*lines, "", table_text(Table("Raters", header, rows, words=(0, 1, 8)))])


def item_text(shown: dict[str, Any], title: str) -> str:
    """`shown` comes from `blind.described`, with any tallies."""
    item = shown["item"]
    lines = [f"== {title}", transcript(item["turns"]), ""]
    lines += [f"Summary {side}: {text}" for side, text in zip(SIDES, item["summaries"], strict=False)]
    for question in shown["questions"]:
        options = ", ".join(f"{value} {label}".strip() for value, label in question["options"].items())
        lines += ["", f"{question['name']}: {question['prompt']}" + f" ({options})" * (question["kind"] != "best")]
        lines += [f"  {answer} ×{n}" for answer, n in shown.get("tallies", {}).get(question["name"], {}).items()]
    return "\n".join(lines)
