"""Agents: what plays an attempt when no person does."""
