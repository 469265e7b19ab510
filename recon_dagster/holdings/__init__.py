"""Seven checks on a household's data, before anyone computes drift or tax from it.

`readers` turn files into what they state, `owners` shares that out, `snapshots` and `household` pick
what is current, and `rules` judge it.
"""
