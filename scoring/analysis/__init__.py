"""Statistics. They work on a table of outcomes, whether from the database or a user's files."""
