"""Quantities, drugs and names in a text, and whether another text has the same ones. No model is needed."""
