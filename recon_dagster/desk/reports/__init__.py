"""The workbook and CSV files that people download."""
