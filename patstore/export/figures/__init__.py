"""Figures for print: notation from Verovio, set and written by Matplotlib."""
