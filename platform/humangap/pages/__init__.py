"""The pages that belong to no app: the home page, the tasks, health and metrics."""
