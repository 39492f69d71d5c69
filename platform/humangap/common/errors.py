"""The error whose message is meant for the user."""


class Refusal(Exception):
    """A request cannot be met. The message gives the user its cause and the remedy."""
