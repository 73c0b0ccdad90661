"""Turnwire's protobuf contract. `v1` is public; `internal` is not."""

__version__ = "0.2.0"
