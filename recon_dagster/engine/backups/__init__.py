"""Backing a workspace up, checking it, and restoring it."""
