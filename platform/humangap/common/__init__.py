"""Small tools that every package may import. They know nothing of tasks or attempts."""
