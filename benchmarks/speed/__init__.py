"""The data and the rows of `benchmarks.interfaces`."""
