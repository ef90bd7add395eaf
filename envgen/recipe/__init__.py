"""The recipe: its records, its located errors, and `extends`."""
