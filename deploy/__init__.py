"""Configuration for several machines, and the drill that proves it: `python -m deploy.drill`."""
