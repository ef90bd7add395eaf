"""Where packages come from: addresses, credentials, downloads and the cache."""
