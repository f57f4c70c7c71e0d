"""Find the motifs that a music analyst would mark in a collection of melodies."""
