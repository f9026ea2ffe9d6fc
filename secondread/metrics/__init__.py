"""ROUGE, BLEU and BERTScore against people's summaries. `scoring.score` is the way in."""
