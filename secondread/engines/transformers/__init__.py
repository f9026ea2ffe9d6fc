"""The transformers engine. Importing this package imports torch."""

from secondread.engines.transformers.loading import load

__all__ = ["load"]
