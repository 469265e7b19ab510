"""Files to statements and tables, and TOML to a definition. Nothing here compares the two sides."""
