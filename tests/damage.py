"""Strategies that damage a sound file, which reaches deeper into a reader than noise does."""

import json
import re

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

seeded = settings(
    max_examples=settings().max_examples // 5,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
"""The `thorough` profile multiplies the budget."""

AWKWARD = [
    *"\n\r\t\0\x0c\x85\xa0\u2028\ufeff\"',;|:<>&{}[]()\\/#*-=.?!²٣İß",
    *(
        "",
        "\n\n",
        "-->",
        "NaN",
        "inf",
        "1e999",
        "-1",
        "0",
        "9" * 5000,
        "null",
        "tie",
        "\\ud800",
        "&#0;",
        "[[[",
        "x" * 300,
    ),
]
pieces = st.sampled_from(AWKWARD) | st.text(max_size=4)
values = st.sampled_from([None, True, 0, -1, 1.5, 10**400, 1e308, [], {}, [[]], [{}], [None], {"": {}}, "\ud800"]) | (
    st.recursive(pieces, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(pieces, inner, max_size=2))
)


@st.composite
def edited(draw, text):
    """Some words or marks are replaced, moved or dropped."""
    words = re.findall(r"\w+|\W", text)
    for _ in range(draw(st.integers(1, 4))):
        start, other = (draw(st.integers(0, len(words))) for _ in range(2))
        new = [draw(pieces)] if draw(st.booleans()) else words[other : other + draw(st.integers(0, 12))]
        words[start : start + draw(st.sampled_from([1, 0, 3, 20]))] = new
    return "".join(words)


@st.composite
def reshaped(draw, value):
    """One part of a JSON value, at any depth, is dropped or becomes something else."""
    root = [json.loads(json.dumps(value))]
    places = [(root, 0)]
    for holder, key in places:
        if isinstance(inner := holder[key], dict | list):
            places += [(inner, each) for each in (inner if isinstance(inner, dict) else range(len(inner)))]
    holder, key = draw(st.sampled_from(places))
    holder[key] = draw(values)
    if holder is not root and draw(st.integers(0, 4)) == 4:
        del holder[key]
    return root[0]


@st.composite
def corrupted(draw, data):
    data = bytearray(data)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        data[start : start + draw(st.sampled_from([1, 2, 4, 50]))] = draw(st.binary(min_size=1, max_size=4))
    return bytes(data)


def damaged(name, content):
    if isinstance(content, bytes):
        return corrupted(content)
    texts = edited(content)
    if name.endswith(".json"):
        texts |= reshaped(json.loads(content)).map(json.dumps)
    if name.endswith(".jsonl"):
        first, _, rest = content.partition("\n")
        texts |= reshaped(json.loads(first)).map(lambda value: f"{json.dumps(value)}\n{rest}")
    return texts.map(str.encode)
