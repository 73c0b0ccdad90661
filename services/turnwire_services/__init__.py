"""The server: all of Turnwire's I/O."""
