"""The folder `RECON_HOME`: its settings, inbox, accounts, and the record of deliveries and pending work."""
