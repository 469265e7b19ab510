"""Orders as others see them: a case's panel, the reports, and the buyer's 855."""
