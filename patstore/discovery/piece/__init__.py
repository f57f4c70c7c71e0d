"""The sections, themes and motifs of a piece, or of the pieces of a family."""
