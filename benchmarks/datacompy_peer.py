"""Lists the legs that differ with datacompy on Polars. Run as a script, in an environment of its own.

Takes two files and, to read only some of their columns, JSON with each file's headings and their new names.
"""

import json
import sys

if __name__ == "__main__":
    import polars as pl
    from datacompy import PolarsCompare

    keys = ["event_key", "account"]
    chosen = json.loads(sys.argv[3]) if sys.argv[3:] else [{}, {}]
    books, custody = (
        pl.read_csv(path, separator=";", columns=list(names) or None).rename(names)
        for path, names in zip(sys.argv[1:3], chosen, strict=True)
    )
    comparison = PolarsCompare(books, custody, join_columns=keys, abs_tol=0.005)
    parts = (comparison.all_mismatch(), comparison.df1_unq_rows, comparison.df2_unq_rows)
    json.dump(
        [[str(value) for value in leg] for part in parts for leg in part.select(keys).rows()], sys.stdout
    )
