"""A score as arrays: all its notes, its melodic lines, and sets of its notes."""
