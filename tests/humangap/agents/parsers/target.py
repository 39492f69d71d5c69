"""Runs inside a desktop. It covers the screen, and notes where clicks land and what is typed."""

import sys
from pathlib import Path

from Xlib import X, display

TOLERANCE = 3

server = display.Display()
screen = server.screen()
width, height = screen.width_in_pixels, screen.height_in_pixels
x, y = int(width * 0.93), int(height * 0.81)
window = screen.root.create_window(
    *(0, 0, width, height, 0, X.CopyFromParent),
    background_pixel=0xFFFFFF,
    override_redirect=True,
    event_mask=X.ButtonPressMask | X.KeyPressMask,
)
window.create_window(x - 8, y - 8, 16, 16, 0, X.CopyFromParent, background_pixel=0xFF00FF).map()
window.map()
window.grab_keyboard(False, X.GrabModeAsync, X.GrabModeAsync, X.CurrentTime)
with Path(sys.argv[1]).open("w") as notes:
    while event := server.next_event():
        if event.type == X.ButtonPress:
            is_hit = max(abs(event.root_x - x), abs(event.root_y - y)) <= TOLERANCE
            notes.write("hit " if is_hit else f"{event.root_x},{event.root_y} for {x},{y} ")
        elif event.type == X.KeyPress:
            symbol = server.keycode_to_keysym(event.detail, event.state & X.ShiftMask)
            notes.write(chr(symbol) if symbol < 128 else "")
        notes.flush()
