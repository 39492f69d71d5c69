"""Exports attempts as training data, for `humangap trajectories`."""
