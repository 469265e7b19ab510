"""What every reader of an e-mail shares: lines with their offsets, the vocabulary, and single values."""
