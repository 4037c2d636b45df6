"""Recording tools' results to a file, and replaying them."""
