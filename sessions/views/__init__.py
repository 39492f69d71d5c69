"""The pages of attempts and hosts."""
