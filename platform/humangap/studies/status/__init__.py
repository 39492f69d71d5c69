"""How a running study is doing, and what needs a researcher's attention."""
