"""PeerMailbox: lanes, delivery states, coalescing, tasks and notices."""
