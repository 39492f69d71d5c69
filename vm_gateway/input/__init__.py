"""Keyboard and pointer input on its way to a desktop, from people and agents alike."""
