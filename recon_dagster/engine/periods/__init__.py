"""Month-end. `figures` dates the results, `month` reads one month, and `blockers` says what stops its close.

`closing` carries cases, closes, signs and reopens, `records` freezes a month in the archive, and `changes`
finds what has changed since.
"""
