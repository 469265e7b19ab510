"""Murex ids, PVs, dates, names and break clauses in an e-mail's sentences and lists."""
