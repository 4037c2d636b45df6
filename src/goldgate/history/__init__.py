"""What earlier commands left in the working folder: listing it, and pruning it."""
