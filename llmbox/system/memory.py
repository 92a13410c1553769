"""A child process's memory. psutil is slow to import, so Linux does without it."""

import resource
import sys
from contextlib import suppress
from typing import NamedTuple


class Memory(NamedTuple):
    resident: int = 0
    data: int = 0  # what RLIMIT_DATA counts


def memory_of(pid: int) -> Memory:
    """Zeros, if it has ended."""
    if sys.platform == "linux":
        with suppress(OSError), open(f"/proc/{pid}/statm", "rb", buffering=0) as file:
            pages = [int(each) * resource.getpagesize() for each in file.read().split()]
            return Memory(pages[1], pages[5])
    else:
        import psutil

        with suppress(psutil.Error):
            return Memory(psutil.Process(pid).memory_info().rss)
    return Memory()


def limit_data(pid: int, size: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError, ValueError):  # a lower limit was inherited
            resource.prlimit(pid, resource.RLIMIT_DATA, (min(size, sys.maxsize),) * 2)


def free_memory() -> int:
    """A container may have less than its machine."""
    import psutil

    free: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError), open("/sys/fs/cgroup/memory.max") as limit:
        free = min(free, int(limit.read()))
    return free
