"""Linux's own locks, for the day that a script breaks out of V8.

Each function returns whether its lock is on, found by trying something that it must deny.
"""

import ctypes
import errno
import os
import struct
import sys

_libc = ctypes.CDLL(None)

_PR_SET_NO_NEW_PRIVS = 38
_LANDLOCK_CREATE_RULESET, _LANDLOCK_RESTRICT_SELF = 444, 446  # the same on every processor
_FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15}  # how many each Landlock version knows; then 16

# Columns: x86-64, ARM64. None where a processor lacks the call.
_MACHINES = ("x86_64", "aarch64")
_AUDIT_ARCH = (0xC000003E, 0xC00000B7)
_SECCOMP = (317, 277)
_ALLOWED = {
    # The socket, which is already open.
    "read": (0, 63),
    "write": (1, 64),
    "readv": (19, 65),
    "poll": (7, None),
    "ppoll": (271, 73),
    # Memory.
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "munmap": (11, 215),
    "brk": (12, 214),
    "mremap": (25, 216),
    "madvise": (28, 233),
    "pkey_mprotect": (329, 288),
    # The threads that already exist.
    "futex": (202, 98),
    "sched_yield": (24, 124),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "restart_syscall": (219, 128),
    "getpid": (39, 172),
    "getppid": (110, 173),
    "gettid": (186, 178),
    "exit": (60, 93),
    "exit_group": (231, 94),
    # Time and chance.
    "clock_gettime": (228, 113),
    "clock_nanosleep": (230, 115),
    "gettimeofday": (96, 169),
    "getrusage": (98, 165),
    "getrandom": (318, 278),
}

_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06  # classic BPF
_NUMBER_FIELD, _ARCH_FIELD = 0, 4  # of struct seccomp_data
_ALLOW, _DENY, _KILL = 0x7FFF0000, 0x00050000 | errno.EPERM, 0x80000000
_SET_MODE_FILTER, _ALL_THREADS = 1, 1


def deny_files() -> bool:
    """Landlock, with a ruleset that allows nothing. It binds this thread and any started later."""
    if sys.platform != "linux":
        return False
    version = _syscall(_LANDLOCK_CREATE_RULESET, 0, 0, 1)
    if version < 1:
        return False
    files = (1 << _FILE_RIGHTS.get(version, 16)) - 1
    tcp = 0b11 if version >= 4 else 0  # bind and connect
    outsiders = 0b11 if version >= 6 else 0  # abstract sockets and signals
    handled = struct.pack("QQQ", files, tcp, outsiders)
    ruleset = _syscall(_LANDLOCK_CREATE_RULESET, handled, len(handled), 0)
    if ruleset < 0:
        return False
    _give_up_new_privileges()
    _syscall(_LANDLOCK_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    try:
        os.close(os.open(__file__, os.O_RDONLY))
    except PermissionError:
        return True
    return False


def deny_system_calls() -> bool:
    """seccomp, in every thread: no opening, connecting, signalling, forking or executing."""
    machine = os.uname().machine
    if sys.platform != "linux" or machine not in _MACHINES:
        return False
    column = _MACHINES.index(machine)
    allowed = [number for row in _ALLOWED.values() if (number := row[column]) is not None]
    steps = _filter(_AUDIT_ARCH[column], allowed)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    _give_up_new_privileges()
    _syscall(_SECCOMP[column], _SET_MODE_FILTER, _ALL_THREADS, program)
    try:
        os.close(os.dup(0))
    except PermissionError:
        return True
    return False


def _filter(arch: int, allowed: list[int]) -> list[tuple[int, int, int, int]]:
    """Each step is (operation, steps to skip if true, steps to skip if false, operand)."""
    return [
        (_LOAD, 0, 0, _ARCH_FIELD),
        (_JUMP_IF_EQUAL, 1, 0, arch),
        (_RETURN, 0, 0, _KILL),
        (_LOAD, 0, 0, _NUMBER_FIELD),
        *((_JUMP_IF_EQUAL, len(allowed) - i, 0, number) for i, number in enumerate(allowed)),
        (_RETURN, 0, 0, _DENY),
        (_RETURN, 0, 0, _ALLOW),
    ]


def _give_up_new_privileges() -> None:
    _libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _syscall(*arguments: int | bytes) -> int:
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    return int(_libc.syscall(*words))
