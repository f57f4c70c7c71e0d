"""Files to frames of notes and annotations."""
