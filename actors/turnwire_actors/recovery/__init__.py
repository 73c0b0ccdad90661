"""Restarts, their preview, and retention."""
