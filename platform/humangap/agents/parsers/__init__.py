"""Each module turns one way of writing actions into typed ones. None of it is run on the host."""
