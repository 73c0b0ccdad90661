"""Read-only renderings of the actors' state as public protos."""
