"""The workbook and CSV files that people download, and the daily digest."""
