"""Swap legs from sales e-mails, each value with its source, compared with the booked trades."""
