"""What an agent can be shown: a screenshot, the accessibility tree or Set-of-Marks."""
