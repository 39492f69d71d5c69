"""A VM's restore against its boot, and the memory of one desktop on each back end.

Run: .venv/bin/python benchmarks/backends.py
"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from vm_gateway import images
from vm_gateway.backends.interface import Spec
from vm_gateway.backends.vm import backend as vms
from vm_gateway.pool import Kind, Pool
from vm_gateway.wire import pack, receive

SPEC = Spec(1280, 800)
RESTORES = 3
OPEN_CALC = "soffice --calc & until wmctrl -l | grep -q Calc; do sleep 0.5; done"


def megabytes() -> float:
    """Of our child processes, with shared pages divided among their users."""
    children = psutil.Process().children(recursive=True)
    return sum(child.memory_full_info().pss for child in children) / 2**20


async def boot_seconds(folder: Path) -> float:
    began = time.monotonic()
    machine = await vms.boot(images.current(), SPEC, folder)
    seconds = time.monotonic() - began
    await machine.stop()
    return seconds


async def restore_seconds(pool: Pool) -> float:
    began = time.monotonic()
    fresh = await pool.take(Kind("libvirt", images.current().digest, SPEC))
    seconds = time.monotonic() - began
    await fresh.discard()
    return seconds


async def memory(pool: Pool, backend: str) -> tuple[float, float]:
    fresh = await pool.take(Kind(backend, images.current().digest, SPEC))
    empty = megabytes()
    for request in (
        {"op": "run", "argv": ["sh", "-c", OPEN_CALC], "seconds": 600, "limit": 2**20},
        {"op": "settle", "calm": 1, "seconds": 600},
    ):
        fresh.desktop.helper[1].write(pack(request))
        await receive(fresh.desktop.helper[0])
    with_calc = megabytes()
    await fresh.discard()
    return empty, with_calc


async def main(folder: Path) -> None:
    pool = Pool(folder, 0)
    await vms.saved_state(images.current(), SPEC)
    boot = await boot_seconds(Path(tempfile.mkdtemp(dir=folder)))
    restore = statistics.median([await restore_seconds(pool) for _ in range(RESTORES)])
    how = await vms.acceleration_for(images.current())
    print(f"To a drawn desktop ({how}): boot {boot:.1f} s, restore {restore:.1f} s")
    print(f"Boot / restore: {boot / restore:.0f}")
    sandbox, vm = await memory(pool, "sandbox"), await memory(pool, "libvirt")
    for name, small, large in zip(("Empty desktop", "With Calc"), sandbox, vm, strict=True):
        print(f"{name}: sandbox {small:.0f} MB, libvirt {large:.0f} MB, ratio {large / small:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(main(Path(name)))
