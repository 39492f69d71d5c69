"""Ways to run an image. Each must pass tests/vm_gateway/backends/test_backend_contract.py."""

from vm_gateway.backends.interface import Backend
from vm_gateway.backends.sandbox import Sandbox
from vm_gateway.backends.stand_in import STAND_IN, StandInBackend
from vm_gateway.backends.vm.backend import Libvirt

BACKENDS: dict[str, Backend] = {"sandbox": Sandbox(), "libvirt": Libvirt()}
# Users cannot choose the stand-in. Only a rehearsal asks for it.
ALL_BACKENDS: dict[str, Backend] = BACKENDS | {STAND_IN: StandInBackend()}

__all__ = ["ALL_BACKENDS", "BACKENDS", "STAND_IN", "uses_capacity"]


def uses_capacity(backend: str) -> bool:
    """Whether its desktops cost a host enough to be counted, and to be started ahead."""
    return backend != STAND_IN
