"""OSWorld's result folders, in and out. See docs/osworld.md."""
