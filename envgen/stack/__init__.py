"""Recipe to spec: the catalog of frameworks, its rules, and what the host can run."""
