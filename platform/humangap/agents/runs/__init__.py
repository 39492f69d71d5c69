"""A run is a batch of attempts: each of its agents at each of its tasks."""
