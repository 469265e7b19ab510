"""Puts what each message says together, into one trade for each Murex id. `extract` is the way in."""
