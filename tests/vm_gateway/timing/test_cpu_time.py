"""How long a desktop's processes waited, from a folder in the shape of /proc."""

import pytest

from vm_gateway.timing import cpu_time


@pytest.mark.parametrize(
    ("looks", "waited"),
    [
        pytest.param([("S", 0, 0), ("R", 0, 0)], 0, id="just woken"),
        pytest.param([("R", 0, 0), ("R", 0.001, 0.002)], 0.002, id="woken twice"),
        pytest.param([("R", 0, 0), ("R", 0, 0)], 1, id="never served"),
        pytest.param([("R", 0, 0), ("S", 0.1, 0.7)], 0.7, id="served late"),
    ],
)
def test_only_a_real_wait_counts(tmp_path, monkeypatch, looks, waited):
    monkeypatch.setattr(cpu_time, "PROC", str(tmp_path))
    (thread := tmp_path / "7/task/7").mkdir(parents=True)
    (tmp_path / "7/cmdline").write_text(str(tmp_path))
    tree = cpu_time.ProcessTree(tmp_path)
    for state, ran, wait in looks:
        (thread / "schedstat").write_text(f"{ran * 1e9:.0f} {wait * 1e9:.0f} 1\n")
        process = cpu_time.Process(7, state == "R", round(ran, 2))
        times = tree.since_last({1: [process]}, seconds=1)
    assert times.waited == pytest.approx(waited)
