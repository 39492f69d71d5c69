"""The gap between people and agents, as numbers and as a chart."""
