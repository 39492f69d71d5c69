"""The gateway's process, which owns one host's desktops."""
