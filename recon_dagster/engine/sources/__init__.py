"""Setting up sources without a text editor: mapping tables, and changing the files in reference/."""
