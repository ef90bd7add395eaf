"""Native code on a locked stack: compiler flags, and wheels built from source."""
