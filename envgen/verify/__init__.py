"""Whether an environment works, and whether a host can run it."""
