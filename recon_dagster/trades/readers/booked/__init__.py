"""The parts of the booked trades' file: its columns, and what stands around its rows."""
