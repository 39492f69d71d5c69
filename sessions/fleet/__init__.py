"""The hosts that run desktops, and the choice of a host for each attempt."""
