"""Functions from orders and the master to what is wrong or unknown. None does I/O."""
