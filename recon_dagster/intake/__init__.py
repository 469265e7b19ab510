"""Getting files in: the inbox, the archive, and reading tables, numbers and dates. Knows no workflow."""
