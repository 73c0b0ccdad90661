"""What every actor stands on: addresses, records, signals, timers and changes."""
