"""What an item says about itself, its names and references, and how two items' clues compare."""
