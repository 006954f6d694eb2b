"""A command's clock, which stands still while the machine keeps the command from running.

Time is lost when the command was ready to run, and got less than one CPU, or less than its own limit.
No command can lose time by its own doing: whatever its processes take from each other counts as used.
"""

import os
import time

TICK_S = 0.25
LATE_S = 1.0  # a tick that is this late shows that the whole container stood still
WINDOW_S = 3.0
NOISE = 0.2  # ticks only sample, so a window must have lost this share before it counts

# Fields of /proc/PID/stat, counted from the one after the program's name.
_STATE = 0
_SESSION = 3
_CPU_TIMES = slice(11, 15)
_THREADS = 17


class Clock:
    """Measures the command that is the process `child`. Call `tick` at least every TICK_S."""

    def __init__(self, child: int, started: float) -> None:
        self.lost_s = 0.0
        self._child = child
        self._started = started
        self._last_tick = started
        self._window_start = started
        self._ready_s = 0.0  # in this window
        self._served_before_s = self._served_s()

    def elapsed_s(self) -> float:
        """The time that the command has had."""
        return time.monotonic() - self._started - self.lost_s

    def until_next_tick_s(self) -> float:
        """How long the caller may sleep."""
        return self._last_tick + TICK_S - time.monotonic()

    def tick(self, *, settle: bool) -> None:
        """Take a sample if one is due. With `settle`, bring `lost_s` up to date at once."""
        now = time.monotonic()
        interval_s = now - self._last_tick
        if interval_s < TICK_S and not settle:
            return
        self._last_tick = now
        if interval_s > LATE_S or any(_is_ready(pid, fields) for pid, fields in self._processes()):
            self._ready_s += interval_s
        if settle or now - self._window_start >= WINDOW_S:
            self._close_window(now)

    def _close_window(self, now: float) -> None:
        served_s = self._served_s()
        if served_s is not None and self._served_before_s is not None:
            waited_s = self._ready_s - max(0.0, served_s - self._served_before_s)
            if waited_s > max(TICK_S, NOISE * (now - self._window_start)):
                self.lost_s += waited_s
        self._served_before_s = served_s
        self._window_start = now
        self._ready_s = 0.0

    def _served_s(self) -> float | None:
        """How long the CPU time that was used so far takes on an idle machine, or None if that is unknown."""
        if os.getpid() == 1:
            return _served_to_container_s()
        ticks = sum(int(field) for _, fields in self._processes() for field in fields[_CPU_TIMES])
        ended = os.times()
        return ticks / os.sysconf("SC_CLK_TCK") + ended.children_user + ended.children_system

    def _processes(self) -> list[tuple[str, list[bytes]]]:
        """List the command's processes, each with the fields of its status."""
        in_container = os.getpid() == 1
        found = []
        for pid in _numbers_in("/proc"):
            fields = _status(f"/proc/{pid}")
            if not fields or int(pid) == os.getpid():
                continue
            if in_container or int(fields[_SESSION]) == self._child:
                found.append((pid, fields))
        return found


def _is_ready(pid: str, fields: list[bytes]) -> bool:
    """Whether any thread of a process is running, or waiting for a CPU."""
    if fields[_STATE] == b"R":
        return True
    if fields[_THREADS] == b"1":
        return False
    folder = f"/proc/{pid}/task"
    return any(_status(f"{folder}/{thread}")[:1] == [b"R"] for thread in _numbers_in(folder))


def _served_to_container_s() -> float | None:
    used_v2 = _read("/sys/fs/cgroup/cpu.stat").split()
    used_v1 = _read("/sys/fs/cgroup/cpuacct/cpuacct.usage")
    if b"usage_usec" in used_v2:
        used_s = int(used_v2[used_v2.index(b"usage_usec") + 1]) / 10**6
        limit = _read("/sys/fs/cgroup/cpu.max")
    elif used_v1:
        used_s = int(used_v1) / 10**9
        limit = _read("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") + _read("/sys/fs/cgroup/cpu/cpu.cfs_period_us")
    else:
        return None
    quota_and_period = [int(word) for word in limit.split() if word.isdigit()]
    if len(quota_and_period) < 2:  # the container has no limit
        return used_s
    quota, period = quota_and_period
    return used_s / min(1.0, quota / period)


def _status(folder: str) -> list[bytes]:
    return _read(f"{folder}/stat").rpartition(b")")[2].split()


def _numbers_in(folder: str) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if name.isdigit()]
    except OSError:
        return []


def _read(path: str) -> bytes:
    """Read a file of the kernel's. It is empty if this kernel lacks it, or if its process has gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""
