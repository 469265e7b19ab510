"""Records, labels and lists of codes. No comparison is made here."""
