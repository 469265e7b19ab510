"""Swap legs from sales e-mails, each value with its source, compared with the booked trades.

`readers` turn any e-mail into one text. `rules` read trades from that text, and every span is a place in it.
"""
