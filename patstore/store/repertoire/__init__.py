"""Selections of songs, and what `formulas` and `compare` find in them."""
