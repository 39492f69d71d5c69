"""How long a whole report on a file takes after start-up, and how much memory it adds."""

import json
import multiprocessing
import tempfile
import time
from pathlib import Path

from benchmarks import figures
from humangap.reports.output import rendering
from humangap.reports.report import Report
from humangap.reports.sources import sample
from scoring.analysis import outcome_files

TASKS, SIZES, REPEATS = 369, (100_000, 1_000_000), 3


def write(path: Path, attempts: int) -> None:
    """Half are by people, and half by three agents. Every view has its columns."""
    runs = round(attempts / 2 / TASKS / len(sample.AGENTS))
    people = (attempts - runs * TASKS * len(sample.AGENTS)) // sample.TASKS_PER_PERSON
    sample.table(TASKS, people, runs).write_csv(path)


def measure(path: Path) -> tuple[float, float]:
    before, began = _megabytes("VmRSS"), time.perf_counter()
    json.dumps(rendering.as_json(Report(outcome_files.read(path))))
    return time.perf_counter() - began, _megabytes("VmHWM") - before


def _megabytes(key: str) -> float:
    return int(Path("/proc/self/status").read_text().partition(f"{key}:")[2].split()[0]) / 1024


def main() -> None:
    results = []
    fresh_processes = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with tempfile.TemporaryDirectory() as folder, fresh_processes as pool:
        for size in SIZES:
            pool.apply(write, (path := Path(folder, f"{size}.csv"), size))
            results.append(sorted(pool.map(measure, [path] * REPEATS, 1))[REPEATS // 2])
    for (fewer, more), name, unit in zip(
        zip(*results, strict=True), ("time", "memory"), ("s", "MB"), strict=True
    ):
        figures.show(
            f"A report on {SIZES[1]:,} outcomes / on {SIZES[0]:,}: {name}", more, fewer, unit
        )


if __name__ == "__main__":
    main()
