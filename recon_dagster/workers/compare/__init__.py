"""The three stages, and the billing history that follows their results."""
