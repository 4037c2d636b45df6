"""The Model Context Protocol: using a server's tools, and serving our own."""
