"""Reports under review: their sections, an expert's corrections, and what changed between two versions."""
