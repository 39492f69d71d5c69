"""A system call filter for the sandbox.

No process may set another one's resource limits: the helper runs under the actor's account, and a
limit of no processor time would kill it. And a change of priority does nothing, since a desktop
that lowered its own would look as if its host starved it.
"""

import errno
import platform
import struct

# The architecture's audit number, and its numbers for prlimit64 and for setpriority,
# sched_setscheduler and sched_setattr.
_MACHINES = {
    "x86_64": (0xC000003E, 302, (141, 144, 314)),
    "aarch64": (0xC00000B7, 261, (140, 119, 274)),
}
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_CALL, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _IGNORE, _REFUSE = 0x7FFF0000, 0x00050000, 0x00050000 | errno.EPERM
_X32_CALLS = 0x40000000


def program() -> bytes:
    """The filter as BPF. An instruction has a code, jumps for true and false, and a value."""
    architecture, prlimit, priorities = _MACHINES[platform.machine()]
    instructions = [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 0, 9, architecture),
        (_LOAD, 0, 0, _CALL),
        (_IF_AT_LEAST, 7, 0, _X32_CALLS),
        *((_IF_EQUAL, 7 - place, 0, call) for place, call in enumerate(priorities)),
        (_IF_EQUAL, 0, 2, prlimit),
        (_LOAD, 0, 0, _FIRST_ARGUMENT),
        (_IF_EQUAL, 0, 1, 0),  # process 0 is the caller itself
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _REFUSE),
        (_RETURN, 0, 0, _IGNORE),
    ]
    return b"".join(struct.pack("HBBI", *each) for each in instructions)
