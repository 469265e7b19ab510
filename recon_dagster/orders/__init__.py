"""Purchase orders (X12 850) against the master record, from the raw file to the buyer's answer (855).

`readers` make orders of a file. `history` finds repeats, `rules` find mismatches and `routing` labels them;
`assessment` joins the three. `disposition` applies people's decisions, and `acknowledgement` writes the 855.
None of those but the readers does I/O.
"""
