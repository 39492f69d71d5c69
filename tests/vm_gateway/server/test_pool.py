import asyncio

import pytest

from vm_gateway.backends.interface import Spec
from vm_gateway.images import image_store
from vm_gateway.server.pool import DesktopType, Pool

pytestmark = pytest.mark.desktop


async def one_spare(pool, folder):
    async with asyncio.timeout(60):
        while not pool.ready:
            await asyncio.sleep(0.05)
    return set(folder.iterdir())


def test_a_spare_is_handed_out_once_and_only_for_its_kind(tmp_path):
    image = image_store.current().digest
    small, large = (
        DesktopType("sandbox", image, Spec(*size)) for size in [(800, 600), (1024, 768)]
    )

    async def test():
        pool = Pool(tmp_path, 1)
        await pool.refill(small)
        (spare,) = await one_spare(pool, tmp_path)
        taken = [await pool.take(kind) for kind in (large, small, small)]
        assert [unused.folder == spare for unused in taken] == [False, True, False]
        for unused in taken:
            await unused.discard()

        await pool.refill(small)
        await pool.refill(large)
        (spare,) = await one_spare(pool, tmp_path)
        await pool.close()
        assert list(tmp_path.iterdir()) == []

    asyncio.run(test())
