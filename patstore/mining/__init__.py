"""Repeats, candidate segments, alignment and grouping."""
