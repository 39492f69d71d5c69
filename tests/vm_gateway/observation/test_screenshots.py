import asyncio
import io
import zlib

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from vm_gateway.observation.screenshots import Screenshots
from vm_gateway.rfb.screen import Screen

SIZES = st.tuples(st.integers(3, 300), st.integers(3, 300))


class Drawn(Screen):
    async def refresh(self):
        pass

    def scribble(self, chance):
        width, height = self.size
        x, y = chance.integers(width), chance.integers(height)
        shape = chance.integers(1, height - y + 1), chance.integers(1, width - x + 1), 4
        self._draw([(x, y, chance.integers(256, size=shape, dtype=np.uint8))])


@settings(max_examples=30)
@given(st.lists(SIZES, min_size=1, max_size=3), st.integers(0, 2**32))
def test_each_screenshot_is_a_valid_png_of_what_the_screen_holds_just_then(sizes, seed):
    async def test():
        screen, chance = Drawn(), np.random.default_rng(seed)
        screenshots = Screenshots(screen)
        for size in sizes:
            screen._resize(*size)
            for changes in (0, 1, 0, 3):
                for _ in range(changes):
                    screen.scribble(chance)
                png = await screenshots.take()
                Image.open(io.BytesIO(png)).verify()
                zlib.decompress(png[41:-16])  # Pillow ignores this stream's own checksum
                assert np.array_equal(Image.open(io.BytesIO(png)), screen.pixels[..., 2::-1])

    asyncio.run(test())
