"""CSV files and workbooks. `reading` types a table in Python, and `bulk` does the same in DuckDB."""
