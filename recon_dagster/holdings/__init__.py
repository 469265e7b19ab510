"""Seven checks on a household's data, before anyone computes drift or tax from it.

`readers` turn files into what they state, and `ingest` stores each household's part. `compare` calls
`rules.household` to pick what is current, and `rules.sanity` to check it.
"""
