"""Probes: functions that run inside a desktop, and so may use only the standard library."""
