"""Ways to run an image. Each must pass tests/vm_gateway/test_backend_contract.py."""

from vm_gateway.backends.interface import Backend
from vm_gateway.backends.sandbox import Sandbox
from vm_gateway.backends.vm.backend import Libvirt

BACKENDS: dict[str, Backend] = {"sandbox": Sandbox(), "libvirt": Libvirt()}
