"""Purchase orders (X12 850) against the master record, from the raw file to the buyer's answer (855).

`readers` make orders of a file, and `ingest` stores them. `compare` calls `rules.assessment` for what is
wrong or unknown, `rules.routing` to label each mismatch, and `rules.disposition` to apply people's decisions.
"""
