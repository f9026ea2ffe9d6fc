"""Prompts to check a report against its call: spans with no support, and what may be missing."""
