"""Reads one file into rows in the books' terms. `delivery` runs the steps. None knows of other files."""
