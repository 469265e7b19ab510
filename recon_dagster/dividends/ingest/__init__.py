"""From files' rows to `dividend_rows`: which leg each row is on, and whether it counts.

`storing` is what the engine calls. `settling` runs the steps `sources`, `names`, `placing` and `counting`.
"""
