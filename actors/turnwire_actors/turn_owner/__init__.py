"""TurnOwner: admission, the lease and epoch, attempts, cancels and the first error."""
