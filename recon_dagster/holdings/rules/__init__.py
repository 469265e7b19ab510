"""Pure functions: `household` puts a household's files together, and `sanity` checks the result."""
