import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from secondread.agreement.ratings import TIE, Kind, Rating
from secondread.agreement.report import Asked, report
from secondread.errors import UserError

pytestmark = pytest.mark.filterwarnings("error")

SCALES = [
    ("1", "2", "3", "4", "5"),
    ("3", "2", "1"),
    ("0", "1"),
    ("1",),
    ("-2", "0", "2"),
    ("0", "37", "100"),
    ("0.1", "0.2", "0.3", "0.7"),
    ("1", "1.0", "2"),
    ("1e-7", "3e-7", "1e9"),
    ("bad", "fair", "good"),
    ("A", "B", TIE),
]


@st.composite
def studies(draw):
    chance = draw(st.randoms(use_true_random=True))
    scale = draw(st.sampled_from(SCALES))
    kind = draw(st.none() | st.sampled_from(Kind))
    systems = draw(st.sampled_from([[""], ["A"], ["", "A"], ["A", "B"], ["A", "B", "C", "D"]]))
    paired = len(systems) > 1 and all(systems) and draw(st.booleans())
    shown = [(a, b) for a in systems for b in systems if a < b] if paired else systems
    raters = [("p", False), ("q", False), ("r", False), ("j", True), ("k", True)]
    raters = {rater: chance.choice([0, 0.3, 0.7, 1, 1]) for rater in raters}
    weights, kept = [chance.choice([1e-9, 1, 9]) for _ in range(5)], chance.choice([0.2, 0.6, 1])
    ratings = []
    for dialogue in range(chance.choice([0, 1, 2, 3, 4, 8, 25])):
        for own in (own for own in shown if chance.random() < kept):
            values = (*own, TIE) if paired else scale
            for name, model in (rater for rater, busy in raters.items() if chance.random() < busy):
                value = chance.choices(values, weights[: len(values)])[0]
                figures = [chance.choice([None, 0, 0.5, 1]) if model else None for _ in range(2)]
                system, pair = ("", tuple(chance.sample(own, 2))) if paired else (own, ())
                ratings.append(Rating(f"{dialogue}:{own}", name, value, system, str(dialogue), pair, model, *figures))
    level = chance.choice(["nominal", "nominal", "ordinal", "interval", "ratio"])
    known = chance.choice([(), ("B", "A"), ("A", "B", "C", "D", "E")])
    return ratings, Asked(kind, chance.choice([(), scale]), level, known, chance.random() < 0.7)


def check(node):
    if isinstance(node, dict) and "value" in node:
        assert node["value"] is not None or node["undefined"]
        if node.get("low") is not None:
            assert node["low"] <= node["value"] <= node["high"]
            assert node["low"] < node["high"]
        assert 0 <= node.get("p", 0) <= node.get("p_holm", 0) <= node.get("p_holm_all_questions", 0) <= 1
    if isinstance(node, str):
        assert "  " not in node
        assert not node.startswith(" ")
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        check(child)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(studies())
def test_any_design_gives_plain_json_or_a_message(study):
    ratings, asked = study
    try:
        found = report({"q": ratings}, asked)
    except UserError:
        return
    check(json.loads(json.dumps(found, allow_nan=False)))


@pytest.mark.parametrize("systems", [(), ("A", "B")])
@pytest.mark.parametrize("kind", [None, *Kind])
def test_a_question_with_no_ratings_has_a_report(kind, systems):
    found = report({"q": []}, Asked(kind, systems=systems))["questions"]["q"]
    assert found["findings"] == {"agreement": "Agreement is undefined, because no item has two ratings."}


@pytest.mark.parametrize(
    ("ratings", "asked", "message"),
    [
        ([Rating("i", "r", "1"), Rating("i", "r", "2")], Asked(), "r rated the item i twice"),
        ([Rating("i", "r", "6")], Asked(scale=("1", "2")), '"6" is not on the scale'),
        ([Rating("i", "r", "1e200")], Asked(), "too large for a rating"),
        ([Rating(str(i), "r", str(i)) for i in range(1001)], Asked(), "1,000 is the most"),
        ([Rating("i", "r", "good")], Asked(Kind.SCALE), "a scale that orders the words"),
        ([Rating("i", "r", "0")], Asked(Kind.RANK), "Ranks count from 1"),
        ([Rating("i", "r", "yes")], Asked(Kind.BEST), 'otherwise 0, not "yes"'),
        ([Rating("i", "r", "C", pair=("A", "B"))], Asked(), "neither a tie nor a system"),
        ([Rating("i", "r", "A", pair=("A", "A"))], Asked(), "two different systems"),
        ([Rating("i", "r", "1"), Rating("j", "r", "1", model=True)], Asked(), "both a person and a model"),
        ([Rating("i", "r", "1", model=True, flipped=5)], Asked(), "must be from 0 to 1"),
    ],
)
def test_ratings_that_would_mislead_are_refused(ratings, asked, message):
    with pytest.raises(UserError, match=message):
        report({"q": ratings}, asked)
