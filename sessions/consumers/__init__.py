"""The websockets of attempts' pages."""
