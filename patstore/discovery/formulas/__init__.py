"""The figures that a selection of songs shares, or that tell its groups apart."""
