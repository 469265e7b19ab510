"""Sets the books' legs against custody's: `stages` for the warehouse, `files` for `recon check`."""
