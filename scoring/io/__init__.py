"""Reads the text files, tables and archives that users supply."""
