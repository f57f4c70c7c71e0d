"""Segment features and their catalog."""
