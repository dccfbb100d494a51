"""Keep the C library from holding on to freed memory for every thread."""

import ctypes
import os
import platform

# glibc gives threads up to eight heaps a core, and each keeps what was freed in it for itself.
# Python runs one thread at a time, so more heaps would gain nothing.
HEAPS = 1
_M_ARENA_MAX = -8


def share_heaps() -> None:
    """Call it before threads start. It does nothing without glibc, or if the host has chosen."""
    if platform.system() == "Linux" and "MALLOC_ARENA_MAX" not in os.environ:
        libc = ctypes.CDLL(None)
        if hasattr(libc, "mallopt"):
            libc.mallopt(_M_ARENA_MAX, HEAPS)
