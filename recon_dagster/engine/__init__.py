"""Runs any workflow. `contract` says what a workflow provides, and `plan` what should run next.

The jobs are `intake`, `fetch` and `compare`. Each is safe to repeat, and to kill at any moment. Only `defs`
imports Dagster.
"""
