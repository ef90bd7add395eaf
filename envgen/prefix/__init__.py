"""Lock to environment: restoring, building, activating and verifying."""
