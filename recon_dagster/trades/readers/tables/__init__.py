"""Murex ids and their values in an e-mail's tables. `rows` is the way in."""
