"""From what was read to what counts, what matches and what is wrong. No files and no warehouse."""
