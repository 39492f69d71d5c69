"""Why attempts failed: automatic signals, and reviewers' labels."""
