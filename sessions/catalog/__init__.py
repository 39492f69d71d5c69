"""The tasks that this installation offers."""
