"""Two whole, linked servers, whose clients outlive restarts, restores and steps of the clock.

The main simulator steps one engine by hand, and reads its store. That cannot show what happens at
start-up, between servers or in background tasks. Here each server is the real `Server` on a real
data folder. Only time (`loop.py`) and gRPC's transport (`wire.py`) are simulated, and the checks
know nothing but what clients are told.
"""
