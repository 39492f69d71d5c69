"""Runs OSWorld's tasks: its getters, its set-up steps, and a bridge to its own metrics."""
