"""Parse arguments, call a stage, print."""
