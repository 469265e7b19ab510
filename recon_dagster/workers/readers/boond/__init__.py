"""A read-only client for BoondManager, and the call chains that make a `Snapshot` of one project."""
