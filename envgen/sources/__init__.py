"""Where packages come from: URLs, logins, HTTP, indexes, channels, repositories and downloads."""
