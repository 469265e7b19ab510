"""From a statement and a snapshot to a verdict. Nothing here does I/O."""
