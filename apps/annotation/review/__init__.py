"""The review protocol: an expert checks a report against its call, corrects it and signs."""
