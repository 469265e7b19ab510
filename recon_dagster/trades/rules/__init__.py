"""From the trades that were read to doubts, legal entities and breaks. Nothing here does I/O."""
