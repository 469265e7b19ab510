"""Reconciliation on Dagster and DuckDB. The supported surface is listed in docs/architecture.md."""
