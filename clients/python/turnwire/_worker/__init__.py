"""Running an agent's turns."""
