"""Takes files from the inbox into the warehouse. Start at `taking`."""
