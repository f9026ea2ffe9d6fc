"""Model runs: their prompts, progress and results, and the workers that do them."""
