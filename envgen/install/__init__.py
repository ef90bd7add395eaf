"""Lock to environment: restoring, building and activating."""
