"""Text to records and back, a module for each format. No network."""
