"""A review as people and scripts see it."""
