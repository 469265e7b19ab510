"""What comes in and is stored: statements, BoondManager's snapshots, and people's answers."""
