"""Purchase orders (X12 850) against the master record, from the raw file to the buyer's answer (855).

`readers` make orders of a file. `rules` place each among its versions and find what is wrong or unknown,
`questions` asks about the unknown, and `routing` labels the mismatches; `assessment` joins the three.
`disposition` applies people's decisions, and `acknowledgement` writes the 855 and the 997.
"""
