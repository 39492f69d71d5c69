"""Tasks, the evidence that they collect, their scores and the statistics over them."""
