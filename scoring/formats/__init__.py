"""Parsers and writers of the desktop apps' file formats, for set-up steps and metrics."""
