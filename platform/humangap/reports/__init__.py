"""Reports on the gap between people and agents: tables, charts and conclusions."""
