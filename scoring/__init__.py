"""Tasks, the evidence that they collect, their scores, and statistics over the scores."""
