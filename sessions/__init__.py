"""The attempt: its life cycle, event log, page, live view and replay."""
