"""The message, its states and queues, the outbox, and every stored key."""
