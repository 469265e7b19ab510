"""A file to movements in the books' terms. Nothing here knows of other files."""
