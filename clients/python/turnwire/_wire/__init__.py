"""The connection to a server: channels, retries and the batched streams."""
