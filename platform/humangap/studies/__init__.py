"""Crowd studies: their definition, participants and pay."""
