"""The record of closed months: `closes` keeps who closed and signed, and `manifest` checks a pack."""
