"""Simulated participants, who go through the real pages and websockets."""
