"""Functions from records to findings, with no I/O."""
