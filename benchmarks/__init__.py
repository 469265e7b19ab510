"""Speed and memory, measured outside CI. Each module has `measure(scratch)`, which yields its figures."""
