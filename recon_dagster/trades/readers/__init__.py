"""E-mails as text, and the two reference files."""
