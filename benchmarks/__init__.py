"""Timings and quality figures. docs/measurements.md gives the commands and the results."""
