"""The engines that the contract holds for. docs/engines.md says how to run it on vLLM and on a server."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import pytest

from secondread.engines.base import Engine
from secondread.engines.endpoint import Endpoint, EndpointEngine
from secondread.engines.hardware import has_gpu
from secondread.engines.hub import locate
from secondread.engines.process import ModelProcess
from tests.engines.loaded import NEEDS_VLLM, Plain, load_in_float32, transformers_engine
from tests.samples import SMALL_CHAT_MODEL, SMALL_T5

_URL, _MODEL = os.environ.get("SECONDREAD_TEST_URL"), os.environ.get("SECONDREAD_TEST_MODEL")
_NO_SERVER = pytest.mark.skip(reason="SECONDREAD_TEST_URL and SECONDREAD_TEST_MODEL name no server")


@dataclass
class Subject:
    engine: Engine
    model: str = ""
    """The model to compare with, where it is known to be the very same."""
    load: Callable[[str], Engine] | None = None
    """Loads an adapter's folder on the same kind of engine."""
    holds_patterns: bool = True
    splits_digits: bool = True
    """It spells "10" as "1", "0"."""
    control_token: str = "<|im_end|>"
    tolerance: float = 1e-2
    """How far rounding may move a probability, as a share of it."""
    unseen: float = 0
    """An option less likely than this may be given as 0."""


def _on_transformers(folder):
    return load_in_float32(locate(folder, "transformers"))


def causal():
    yield Subject(transformers_engine(SMALL_CHAT_MODEL), SMALL_CHAT_MODEL, _on_transformers)


def encoder_decoder():
    ways = {"holds_patterns": False, "splits_digits": False, "control_token": "</s>"}
    yield Subject(transformers_engine(SMALL_T5), SMALL_T5, _on_transformers, **ways)


def vllm():
    def load(name):
        return ModelProcess(locate(name, "vllm"))

    with closing(load(SMALL_CHAT_MODEL)) as engine:
        yield Subject(engine, SMALL_CHAT_MODEL, load, tolerance=0.3 if has_gpu() else 1e-2)


def server():
    endpoint = Endpoint("test", _URL, _MODEL, key=os.environ.get("SECONDREAD_TEST_KEY", ""))
    with closing(EndpointEngine(endpoint)) as engine:
        # A server's weights may be quantised, so they are compared only if it is told whose they are.
        yield Subject(engine, os.environ.get("SECONDREAD_TEST_WEIGHTS", ""), tolerance=0.1, unseen=0.01)


ENGINES = [
    causal,
    encoder_decoder,
    pytest.param(vllm, marks=NEEDS_VLLM),
    pytest.param(server, marks=[] if _URL and _MODEL else [_NO_SERVER]),
]


@pytest.fixture(scope="module", params=ENGINES)
def subject(request):
    yield from request.param()


@pytest.fixture(scope="module")
def engine(subject):
    return subject.engine


@pytest.fixture(scope="module")
def plain(subject):
    if not subject.model:
        pytest.skip("SECONDREAD_TEST_WEIGHTS does not name the server's model")
    return Plain(subject.model)
