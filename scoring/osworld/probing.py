"""Runs a probe, a function from `scoring.osworld.guest`, inside a desktop."""

import inspect
import json
import sys
from collections.abc import Callable
from typing import Any

from scoring.guest.getters import GuestAccess, Missing
from scoring.io import textfiles
from vm_gateway.client import COMMAND_SECONDS, GuestRefusal

Probe = Callable[..., Any]
CALL = "\nimport json, sys\nprint(json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))"


def ask(guest: GuestAccess, probe: Probe, **arguments: Any) -> Any:
    """Any failure raises Missing, since the actor can close or break what a probe looks at."""
    program = inspect.getsource(sys.modules[probe.__module__]) + CALL
    argv = ["/usr/bin/python3", "-I", "-S", "-c", program, probe.__name__, json.dumps(arguments)]
    try:
        outcome = guest.run(argv, COMMAND_SECONDS)
    except GuestRefusal as refusal:
        raise Missing(f"it could not be looked at: {refusal}") from refusal
    try:
        return textfiles.shallow_json(outcome.stdout)
    except ValueError as error:
        said = outcome.stderr.strip().rpartition("\n")[2][:300]
        raise Missing(said.partition(": ")[2] or said or "it took too long") from error
