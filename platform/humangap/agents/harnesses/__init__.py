"""A harness takes an agent's turns. There is one for each harness."""
