"""An attempt's stored input events, and the steps that they form."""
