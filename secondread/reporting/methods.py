"""The part of a methods paragraph that says how a report's figures were computed."""

from importlib.metadata import version
from typing import Any

from secondread.agreement.ratings import Kind
from secondread.text import listed


def statistical_methods(questions: dict[str, dict[str, Any]]) -> str:
    """It names only what this report holds."""
    rated = [own for own in questions.values() if own["ratings"]]
    said = []
    if agreed := [own for own in rated if own["exact_agreement"]["value"] is not None]:
        said.append(
            "Agreement was measured by Fleiss’ κ, Cohen’s κ averaged over pairs of raters, Krippendorff’s α and "
            "Gwet’s AC1."
        )
        if any("gwet_ac2" in own for own in agreed):
            said.append(
                "For ordered answers we also give κ and AC2 with quadratic weights, ordinal α, and two-way "
                "random-effects intraclass correlations for absolute agreement."
            )
        if fewer := [own["cohen_kappa_raters"] for own in agreed if own["cohen_kappa_raters"] < own["raters"]]:
            said.append(f"Cohen’s κ covers the {min(fewer):,} busiest raters.")
    if any("bradley_terry" in own for own in rated):
        implied = any(own["kind"] in (Kind.RANK, Kind.BEST) for own in rated)
        said.append(
            "System strengths come from a Bradley–Terry model with Davidson’s term for ties"
            f"{', reading each ranking as comparisons between pairs' * implied}, with standard errors clustered by "
            "dialogue."
        )
    if tests := {test["test"] for own in rated for test in own.get("comparisons", ()) if "test" in test}:
        several = any(len(own.get("comparisons", ())) > 1 for own in rated)
        said.append(
            f"Systems were compared by two-sided {listed(sorted(tests, key=str.lower))} tests on per-dialogue means"
            f"{', with Holm’s correction within each question' * several}."
        )
    if any(judge.get("prediction_powered") for own in questions.values() for judge in own["judges"].values()):
        said.append(
            "Whole-corpus estimates join people’s and a judge’s ratings by prediction-powered inference (PPI++)."
        )
    if rated:
        said.append(
            "Intervals are at 95%. Those of agreement, rates and means come from a jackknife that leaves out one "
            "dialogue at a time (on the arcsine scale for coefficients), and so hold for other dialogues given to "
            "these raters."
        )
    return " ".join([*said, f"Figures were computed with Second Read {version('secondread')}."])
