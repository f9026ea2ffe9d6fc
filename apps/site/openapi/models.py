"""What the routes for models and pools return."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from apps.catalogue.trials import TrialResult
from apps.site.openapi.shapes import about


class LastTest(BaseModel):
    state: Literal["queued", "running", "passed", "failed"]
    at: datetime
    error: str = about("What went wrong, and what to do.")
    result: TrialResult | None


class ListedModel(BaseModel):
    name: str = about("What runs and pools call it.")
    kind: Literal["hub", "folder", "endpoint", "tuned", "preset"]
    host: str | None = about("An endpoint's.")
    remote: bool = about("Whether dialogues sent to it leave the machine.")
    has_key: bool = about("The key itself is never returned.")
    presets: list[str] = about("Those that it plays a part in.")
    settings: dict[str, Any] | None = about("An added model's, if you may change them.")
    test: LastTest | None


class Pool(BaseModel):
    """A part that nobody plays is left to the preset."""

    id: int
    name: str
    writers: list[str]
    askers: list[str]
    responders: list[str]
    judges: list[str]
