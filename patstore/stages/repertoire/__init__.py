"""`formulas`, `compare`, and the figures that show their results and the motifs."""
