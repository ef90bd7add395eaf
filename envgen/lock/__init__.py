"""The lock: its records, its file, and questions about it. No network."""
