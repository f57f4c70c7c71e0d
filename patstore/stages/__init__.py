"""Each stage reads from the store, calls the algorithms and writes back."""
