"""An attempt's clock, and telling whether a desktop is idle, busy or short of CPU."""
