"""Prompts to check a report against its call: spans with no support, and what may be missing."""

from secondread.hints.finding import find_hints

__all__ = ["find_hints"]
