"""A small workflow of the tests' own. It shows that the foundation knows no particular one."""
