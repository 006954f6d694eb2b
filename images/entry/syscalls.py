"""A seccomp filter for an engine whose own profile allows more than Docker's.

Podman's lets any process make a user namespace, in which it has every capability. It also allows the kernel's
log, and its keyrings, which all containers of one uid share. Podman reads another profile only from a file on
its own machine, so we add a filter from the inside. Every command inherits it, and none can remove it.
"""

import ctypes
import errno
import os
import struct

_PR_SET_SECCOMP = 22
_PR_SET_NO_NEW_PRIVS = 38
_SECCOMP_MODE_FILTER = 2
_CLONE_NEWUSER = 0x10000000
_X32_BIT = 0x40000000  # x32 programs add this to the numbers of x86_64
_CLONE3 = 435  # on every architecture

# The numbers of the calls, by the code of each architecture. Both machines also run 32-bit programs.
_MACHINES = ("x86_64", "aarch64")
_NUMBERS = {
    0xC000003E: {"clone": 56, "unshare": 272, "keyctl": 250, "syslog": 103},  # x86_64
    0x40000003: {"clone": 120, "unshare": 310, "keyctl": 288, "syslog": 103},  # i386
    0xC00000B7: {"clone": 220, "unshare": 97, "keyctl": 219, "syslog": 116},  # aarch64
    0x40000028: {"clone": 120, "unshare": 337, "keyctl": 311, "syslog": 103},  # arm
}

# These are the instructions of classic BPF, the offsets in `struct seccomp_data`, and a filter's answers.
_LOAD = 0x20
_AND = 0x54
_JUMP_IF_EQUAL = 0x15
_JUMP_IF_BIT_SET = 0x45
_RETURN = 0x06
_CALL_NUMBER = 0
_ARCHITECTURE = 4
_FIRST_ARGUMENT = 16
_ALLOW = 0x7FFF0000
_REFUSE = 0x00050000 | errno.EPERM
_NO_SUCH_CALL = 0x00050000 | errno.ENOSYS


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def restrict() -> None:
    """Put this process and all its future children under the filter, or exit with the reason."""
    machine = os.uname().machine
    if machine not in _MACHINES:
        raise SystemExit(f"codegenie has no seccomp filter for {machine}, so use Docker on that machine")
    instructions = _instructions()
    program = _Program(len(instructions), b"".join(instructions))
    libc = ctypes.CDLL(None, use_errno=True)
    unused = ctypes.c_ulong(0)
    libc.prctl(_PR_SET_NO_NEW_PRIVS, ctypes.c_ulong(1), unused, unused, unused)
    if libc.prctl(_PR_SET_SECCOMP, ctypes.c_ulong(_SECCOMP_MODE_FILTER), ctypes.byref(program)) != 0:
        raise SystemExit(f"the kernel refused codegenie's seccomp filter: {os.strerror(ctypes.get_errno())}")


def _instructions() -> list[bytes]:
    instructions = [_instruction(_LOAD, _ARCHITECTURE)]
    for architecture, numbers in _NUMBERS.items():
        instructions += _when(_JUMP_IF_EQUAL, architecture, _rules(numbers))
    instructions.append(_instruction(_RETURN, _NO_SUCH_CALL))
    return instructions


def _rules(numbers: dict[str, int]) -> list[bytes]:
    """Return the instructions that decide every call of one architecture."""
    allow = [_instruction(_RETURN, _ALLOW)]
    refuse = [_instruction(_RETURN, _REFUSE)]
    rules = [_instruction(_LOAD, _CALL_NUMBER), _instruction(_AND, _X32_BIT - 1)]
    for name in ("unshare", "keyctl", "syslog"):
        rules += _when(_JUMP_IF_EQUAL, numbers[name], refuse)
    # A filter cannot read the flags of clone3. Told that there is no such call, a libc uses clone.
    rules += _when(_JUMP_IF_EQUAL, _CLONE3, [_instruction(_RETURN, _NO_SUCH_CALL)])
    by_flags = [
        _instruction(_LOAD, _FIRST_ARGUMENT),
        *_when(_JUMP_IF_BIT_SET, _CLONE_NEWUSER, refuse),
        *allow,
    ]
    rules += _when(_JUMP_IF_EQUAL, numbers["clone"], by_flags)
    return rules + allow


def _when(test: int, value: int, then: list[bytes]) -> list[bytes]:
    """Return instructions that skip `then` unless the loaded word passes the test."""
    return [_instruction(test, value, skipped_if_false=len(then)), *then]


def _instruction(code: int, value: int, skipped_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, 0, skipped_if_false, value)
