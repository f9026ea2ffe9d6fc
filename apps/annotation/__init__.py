"""The study engine: who rates what, their answers, and the statistics."""
