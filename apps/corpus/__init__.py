"""Corpora: dialogues, the systems that summarise them, and their summaries."""
