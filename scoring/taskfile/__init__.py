"""The format of a task's folder: its JSON schema, parameters and templates."""
