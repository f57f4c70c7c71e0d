"""Notation, plots, the page and its server."""
