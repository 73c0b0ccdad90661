"""Supervisor: timers, restart budgets, supervision wakes, holds and the wait graph."""
