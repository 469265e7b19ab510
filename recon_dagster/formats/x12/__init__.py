"""ANSI X12, whatever its sets say.

`interchanges` finds the separators, `envelopes` finds the sets, `values` reads numbers and days,
and `writing` puts a set into an envelope.
"""
