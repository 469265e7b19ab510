"""The stages: `carry` counts and matches what is new, `judge` draws up the statement.

`keyed` compares by key. `keeping` stores what `carry` changed, together with the results.
"""
