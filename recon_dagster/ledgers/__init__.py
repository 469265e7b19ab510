"""Any two ledgers: cash entries matched by rules, or tables compared by key, as a TOML file defines it."""
