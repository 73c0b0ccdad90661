"""Session: identity, profile, saved state, confirmations, and open requests."""
