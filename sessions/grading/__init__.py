"""Stores attempts' scores, scores them again, and sets tasks aside."""
