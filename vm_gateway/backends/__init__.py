"""Ways to run an image. Each must pass tests/vm_gateway/test_backend_contract.py."""

from vm_gateway.backends.interface import Backend
from vm_gateway.backends.sandbox import Sandbox

BACKENDS: dict[str, Backend] = {"sandbox": Sandbox()}
