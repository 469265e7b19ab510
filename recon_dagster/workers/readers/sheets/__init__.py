"""A statement as a table, in a file of its own or inside an e-mail. `table` is the way in."""
