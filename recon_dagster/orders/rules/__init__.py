"""Functions from orders and the master to what is wrong or unknown. None does I/O.

A new rule is a function here, and a line in the `noticed` list in `assessment.py`.
"""
