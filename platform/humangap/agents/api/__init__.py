"""The HTTP API, through which an agent that runs elsewhere attempts tasks."""
