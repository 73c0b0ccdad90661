"""Runs the actors: commit, then release effects."""
