"""Position tables in CSV files and workbooks, plain or as a broker lays them out.

`positions` reads them. It has `sections` find the tables, `columns` their headings, `rows` the lines
inside them, `remarks` the account and date around them, and `totals` and `summaries` the sums.
"""
