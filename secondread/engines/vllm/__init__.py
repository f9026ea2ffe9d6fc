"""The vLLM engine, for causal models. Only `loading` and `engine` need vLLM to be installed."""
