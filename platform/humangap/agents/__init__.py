"""Agents: their definitions, the loop that plays them, runs of many attempts, and the HTTP API."""
