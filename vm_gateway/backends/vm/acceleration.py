"""Whether KVM works. On some hosts /dev/kvm answers every call, and yet no guest boots."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

from vm_gateway.backends.vm.domain import QEMU

TRIAL_SECONDS = 8


@cache
def choose(kernel: Path) -> str:
    """`kvm`, or `tcg` for software emulation."""
    is_open = os.access("/dev/kvm", os.R_OK | os.W_OK)
    return "kvm" if is_open and boots(kernel, "kvm", TRIAL_SECONDS) else "tcg"


def boots(kernel: Path, acceleration: str, seconds: float) -> bool:
    """Boot a kernel without a disk. If it runs at all, it reports the missing root disk."""
    command = [QEMU, "-accel", acceleration, "-m", "256", "-nodefaults", "-display", "none"]
    command += ["-serial", "stdio", "-no-reboot", "-kernel", str(kernel)]
    command += ["-append", "console=ttyS0 quiet panic=-1"]
    try:
        trial = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds, check=False
        )
    except subprocess.TimeoutExpired:
        return False
    return b"Unable to mount root fs" in trial.stdout


@cache
def host_fingerprint() -> str:
    """Identifies QEMU and the processor, since a saved state works only with the same ones."""
    version = subprocess.run([QEMU, "--version"], capture_output=True, text=True, check=True).stdout
    processor = re.findall(r"^(?:model name|flags).*", Path("/proc/cpuinfo").read_text(), re.M)
    return "\n".join([version, *processor[:2]])
