"""One adapter for each outside tool. Only an adapter imports its tool, starts it, or reads what it prints."""
