"""Bytes to records: tables, numbers, dates, mail and message formats. No business rule belongs here."""
