"""Runs coding agents as Turnwire sessions. Nothing here is public but the commands."""
