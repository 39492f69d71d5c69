"""Keeps the gateway's memory flat."""

import ctypes
import gc


def give_back() -> None:
    """Ended desktops' pictures wait in reference cycles, and then leave holes in glibc's heaps."""
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
