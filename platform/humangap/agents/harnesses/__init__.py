"""A harness gets each step from one kind of agent. `base.Harness` is the interface."""
