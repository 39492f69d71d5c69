"""Which tasks each participant gets, and which of their attempts count."""
