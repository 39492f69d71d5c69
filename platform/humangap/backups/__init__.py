"""Backs up and restores the database and the stored files. See docs/operations.md."""
