"""Messages to the outside: `outbox` queues them, and `sending` hands them to `smtp` or writes .eml files."""
