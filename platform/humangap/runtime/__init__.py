"""Starts, checks and stops the processes of one machine."""
