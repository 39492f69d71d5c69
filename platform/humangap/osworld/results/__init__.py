"""Imports and exports OSWorld's result folders. See docs/osworld.md."""
