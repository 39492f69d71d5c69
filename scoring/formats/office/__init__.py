"""Parses text documents and presentations into what they show, however the file stores it."""
