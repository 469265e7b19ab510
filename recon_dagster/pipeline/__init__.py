"""What a workflow is (`contract`), and the steps that run any of them: intake, fetch, compare and decide.

Only `defs` imports Dagster. Every step is safe to repeat, and to kill at any moment.
"""
