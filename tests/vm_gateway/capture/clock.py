"""Runs inside a desktop. It draws the time and the number of clicks as a row of 48 bars.

A sandbox has the host's monotonic clock. Its notes say when each time was on the screen, and when
each click arrived.
"""

import select
import sys
import time
from pathlib import Path

from Xlib import X, display

BARS, SIDE = 48, 16


def milliseconds():
    return time.monotonic_ns() // 10**6


server = display.Display()
screen = server.screen()
window = screen.root.create_window(
    *(0, 0, screen.width_in_pixels, screen.height_in_pixels, 0, X.CopyFromParent),
    background_pixel=0,
    override_redirect=True,
    event_mask=X.ButtonPressMask,
)
window.map()
row = window.create_pixmap(BARS * SIDE, SIDE, screen.root_depth)
black, white = (window.create_gc(foreground=it, graphics_exposures=False) for it in (0, 0xFFFFFF))
clicks = clicked_at = 0
with Path(sys.argv[1]).open("w", buffering=1) as notes:
    while True:
        while server.pending_events():
            if server.next_event().type == X.ButtonPress:
                clicks, clicked_at = clicks + 1, milliseconds()
                notes.write(f"click {clicks} {clicked_at}\n")
        now = milliseconds()
        code = now << 8 | clicks
        row.fill_rectangle(black, 0, 0, BARS * SIDE, SIDE)
        bars = [(bit * SIDE, 0, SIDE, SIDE) for bit in range(BARS) if code >> bit & 1]
        row.poly_fill_rectangle(white, bars)
        window.copy_area(white, row, 0, 0, BARS * SIDE, SIDE, 0, 0)
        server.sync()
        notes.write(f"drawn {now} {milliseconds()}\n")
        if not server.pending_events():
            # It ticks only after a click, since set-up and collection wait for the screen to rest.
            select.select([server], [], [], 0.01 if now < clicked_at + 1000 else None)
