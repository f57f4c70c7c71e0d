"""Clustering, ranking and search."""
