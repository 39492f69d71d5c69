"""The files that are written while an attempt runs: its event log and its video."""
