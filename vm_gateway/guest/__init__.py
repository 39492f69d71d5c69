"""Programs that run inside a desktop. They use the standard library only."""
