"""The comparison by key. It is a room of its own because it reads and compares in DuckDB, for speed."""
