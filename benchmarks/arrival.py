"""Counts how many of an agent's gestures arrive in real apps. It fails unless all do."""

import argparse
import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks import rig
from tests.vm_gateway.receiving import APPS, GESTURES, Editor
from vm_gateway.backends import BACKENDS

APPS_AT_ONCE = 3  # each mostly waits


@contextlib.contextmanager
def busy_cores() -> Iterator[None]:
    with contextlib.ExitStack() as loops:
        for core in os.sched_getaffinity(0):
            loop = ["taskset", "-c", str(core), "sh", "-c", "while :; do :; done"]
            # Linux may share the cores between sessions, where all loops together would be one.
            command = ["setpriv", "--pdeathsig=KILL", *loop]
            process = loops.enter_context(subprocess.Popen(command, start_new_session=True))
            loops.callback(process.kill)
        yield


def all_arrive(app: str, asked: argparse.Namespace) -> bool:
    counts = []
    with contextlib.closing(rig.lone_desktop(rig.USUAL, asked.backend)) as desktop:
        desktop.begin(24 * 3600, by_browser=False)
        editor = Editor(desktop, app)
        for gesture in asked.gesture or GESTURES:
            misses = list(editor.misses(gesture, asked.tries))
            counts.append(asked.tries - len(misses))
            row = f"{app:<13}{gesture:<21}{counts[-1]:>3} of {asked.tries}"
            print(f"{row}   load {os.getloadavg()[0]:.1f}", *misses, sep="\n    ", flush=True)
        served = desktop.cpu_report()
        print(
            f"{app:<13}CPU pressure {served.cpu_pressure:.0%}, "
            f"starved for {served.starved_seconds:.0f} of {served.seconds:.0f} s"
        )
    return all(count == asked.tries for count in counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--app", action="append", choices=APPS)
    parser.add_argument("--gesture", action="append", choices=GESTURES)
    parser.add_argument("--tries", type=int, default=50)
    parser.add_argument("--busy", action="store_true", help="run an endless loop on each core")
    parser.add_argument("--backend", default="sandbox", choices=BACKENDS)
    asked, began = parser.parse_args(), time.monotonic()
    with (
        rig.gateway_alone(),
        busy_cores() if asked.busy else contextlib.nullcontext(),
        ThreadPoolExecutor(APPS_AT_ONCE if asked.backend == "sandbox" else 1) as pool,
    ):
        has_passed = all(list(pool.map(partial(all_arrive, asked=asked), asked.app or APPS)))
    print(f"{'All' if has_passed else 'NOT all'} arrived, in {time.monotonic() - began:.0f} s.")
    sys.exit(not has_passed)


if __name__ == "__main__":
    main()
