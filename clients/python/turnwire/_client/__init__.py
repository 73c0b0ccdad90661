"""The client, one service a module."""
