"""Reconciles the days and cost that a client states for each worker with BoondManager."""
