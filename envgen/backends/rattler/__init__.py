"""The adapter for py-rattler."""
