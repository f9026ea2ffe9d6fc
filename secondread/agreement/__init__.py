"""Agreement between raters, preference rates and mean scores, each with a 95% interval."""
