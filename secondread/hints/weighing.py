"""Turns a rule's signals into a verdict, by a logistic model whose coefficients are in `weights.toml`."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

Signals = Mapping[str, float]


def is_suspect(kind: str, signals: Signals) -> bool:
    weights = _weights()[kind]
    return weights["intercept"] + sum(weights[name] * value for name, value in signals.items()) > weights["threshold"]


@cache
def _weights() -> dict[str, dict[str, float]]:
    return tomllib.loads(files(__package__).joinpath("weights.toml").read_text("utf-8"))
