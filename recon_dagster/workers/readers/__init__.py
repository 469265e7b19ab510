"""From a client's statement and from BoondManager's replies to records. `statements` is the way in."""
