"""Small things every layer shares: errors, money, time, JSON and files. Knows no workflow and no table."""
