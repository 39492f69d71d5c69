"""An attempt's states, and the work that takes it from one to the next."""
