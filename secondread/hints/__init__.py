"""Prompts to check a report against its call: spans with no support, and what may be missing."""

from secondread.hints.finding import find_hints

VERSION = 1
"""Raised whenever the same case could get other hints, so that stored ones are computed again."""

__all__ = ["VERSION", "find_hints"]
