"""Images, desktops, and the gateway through which every actor sees and uses a desktop."""
