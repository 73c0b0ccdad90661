"""Mail to and from other projects and servers, and the probes that follow it."""
