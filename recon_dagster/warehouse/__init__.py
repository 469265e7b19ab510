"""One DuckDB file: the lock and transaction (`store`), the table type (`tables`) and `migrate`."""
