"""The images that desktops start from: building, storing and copying them."""
