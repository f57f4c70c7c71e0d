"""Motifs and scores as the files that other programs read."""
