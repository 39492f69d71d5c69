"""Images, desktops and the gateway: the one door through which every actor sees and acts."""
