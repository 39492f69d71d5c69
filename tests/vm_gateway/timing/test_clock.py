import signal
import subprocess
import sys
import time

import pytest

from vm_gateway.timing import clock
from vm_gateway.timing.starvation import CpuReport, CpuSample


@pytest.fixture
def pass_time(monkeypatch):
    passed = []
    monkeypatch.setattr(clock, "awake", lambda: sum(passed))
    return passed.append


def test_a_persons_clock_runs_only_while_they_have_the_screen(pass_time):
    theirs = clock.Clock(60, is_always_running=True)
    for why, is_paused, seconds in [
        ("not-connected-yet", True, 30),
        ("not-connected-yet", False, 10),
        ("disconnected", True, 180),
        ("starved", True, 1),
        ("disconnected", False, 7),
        ("starved", False, 5),
    ]:
        theirs.set_paused(why, is_paused)
        pass_time(seconds)
    assert (theirs.read().left, theirs.read().seconds) == (45, 15)
    pass_time(50)
    assert (theirs.read().left, theirs.read().seconds) == (-5, 60)


def test_whoever_sends_input_is_not_cut_off(pass_time):
    theirs = clock.Clock(60, is_always_running=True)
    theirs.set_paused("not-connected-yet", False)
    theirs.set_paused("disconnected", True)
    theirs.note_input()
    for _ in range(30):
        pass_time(1)
        theirs.set_paused("disconnected", True)
    assert theirs.read().seconds == clock.RECENT_INPUT_SECONDS


def test_an_agents_clock_counts_its_actions_and_what_it_is_charged(pass_time):
    its = clock.Clock(60, is_always_running=False)
    pass_time(75)
    with its.acting():
        pass_time(4)
    pass_time(20)
    its.adjust(charged=6, paused=14)
    assert (its.read().left, its.read().seconds) == (50, 85)


def test_a_stopped_process_does_not_count_that_time():
    program = (
        "from vm_gateway.timing.clock import awake\nwhile True: input(); print(awake(), flush=True)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", program], bufsize=0, **pipes) as process:

        def stalled():
            process.stdin.write(b"\n")
            told = float(process.stdout.readline())
            return time.monotonic() - told

        before = stalled()
        process.send_signal(signal.SIGSTOP)
        time.sleep(2)  # the outage
        process.send_signal(signal.SIGCONT)
        assert stalled() - before > 1.5


@pytest.mark.parametrize(
    ("got", "waited", "is_input_late", "pressure", "is_starved"),
    [
        (0.01, 0.02, False, 0.02, False),  # idle on a crowded host
        (2, 48, False, 0, False),  # fifty busy loops of its own
        (2, 48, True, 0, False),
        (0.5, 20, False, 0.5, False),  # the same, with its share among four busy desktops
        (0.1, 0.9, False, 0.9, True),
        (0, 0, True, 0, True),  # frozen, or swapped out
    ],
)
def test_only_what_comes_from_outside_starves(got, waited, is_input_late, pressure, is_starved):
    sample = CpuSample(1, got, waited, is_input_late=is_input_late)
    assert (sample.pressure, sample.is_starved) == (pytest.approx(pressure), is_starved)


@pytest.mark.parametrize(
    ("starved", "seconds", "is_void"),
    [(9, 9, False), (10, 15, True), (59, 600, False), (60, 600, True)],
)
def test_a_short_spell_voids_nothing(starved, seconds, is_void):
    cpu_report = CpuReport(
        seconds=seconds, cpu_pressure=0.1, starved_seconds=starved, input_delay_ms=9
    )
    assert bool(cpu_report.starvation()) == is_void
