"""From a desktop to a score: set up, collect the evidence, and judge it."""
