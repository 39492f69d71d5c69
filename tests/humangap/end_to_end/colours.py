"""Runs inside a desktop. Each click or key gives the screen its next colour, and is counted."""

import sys
from pathlib import Path

from Xlib import X, display

COLOURS = [0xFFFFFF, 0xFF0000, 0x00FF00, 0x0000FF, 0x000000]

server = display.Display()
screen = server.screen()
window = screen.root.create_window(
    *(0, 0, screen.width_in_pixels, screen.height_in_pixels, 0, X.CopyFromParent),
    override_redirect=True,
    event_mask=X.ButtonPressMask | X.KeyPressMask,
)
window.map()
window.grab_keyboard(False, X.GrabModeAsync, X.GrabModeAsync, X.CurrentTime)
count = 0
while True:
    window.change_attributes(background_pixel=COLOURS[count % len(COLOURS)])
    window.clear_area()
    server.sync()
    Path(sys.argv[1]).write_text(str(count))
    while server.next_event().type not in (X.ButtonPress, X.KeyPress):
        pass
    count += 1
