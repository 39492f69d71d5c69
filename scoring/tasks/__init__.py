"""Tasks and their instances: loading them, finding them, and what they require."""
