"""`recon check ledgers` and `recon ledgers …`: on files at hand, and on the stored accounts."""
