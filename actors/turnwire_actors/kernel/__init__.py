"""What every actor stands on: addresses, laned queues, signals, timers and effects."""
