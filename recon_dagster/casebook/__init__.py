"""Cases, decisions, the outbox and the audit trail. Nothing here knows a particular workflow."""
