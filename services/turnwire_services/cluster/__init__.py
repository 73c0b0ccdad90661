"""Several nodes on one PostgreSQL, which alone decides who owns a project."""
