"""Dividend breaks: the fund's bookings against what its custodians paid. See docs/dividends.md."""
