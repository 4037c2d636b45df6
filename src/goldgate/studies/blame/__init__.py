"""Finding the edits that caused a run's regressions, by undoing them in the model's requests."""
