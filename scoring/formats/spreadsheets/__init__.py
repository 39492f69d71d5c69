"""Parsers for the spreadsheets that an actor saved."""
