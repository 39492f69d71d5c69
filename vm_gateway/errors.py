"""The two kinds of error that cross the layers."""


class Refusal(Exception):
    """A request cannot be met. The message gives the user its cause and the remedy."""


class DesktopFault(Exception):
    """A desktop or its gateway broke. An attempt that meets one is void."""
