"""A stand-in for BoondManager on loopback, with its quirks and switchable faults."""
