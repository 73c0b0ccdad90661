"""Between projects and linked servers: the outbox relay, and probes for wait cycles."""
