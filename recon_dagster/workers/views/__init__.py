"""A project's result for people: on the desk, in a terminal and in its report."""
