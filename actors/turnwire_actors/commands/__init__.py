"""Commands: each checks a public request, hands it to an actor, and renders the response."""
