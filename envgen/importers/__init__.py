"""Other tools' files, and live environments, to recipes."""
