"""Finds the text that gave no value and is not known to be harmless. `passages` is the way in."""
