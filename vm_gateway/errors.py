"""The error of a broken desktop."""


class DesktopFault(Exception):
    """A desktop or its gateway broke. An attempt that meets one is void."""
