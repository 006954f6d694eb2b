"""Running one command: we drain and cap its output, limit its time, and kill what it leaves running."""

import os
import select
import time

from . import folders, wire
from .clock import Clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Callable

    from .pipe import Pipe
else:
    import _signal as signal  # `signal` would import enum

# Where the kernel counts how often each limit was hit: the counter's name, then its file in cgroup v2 and v1.
COUNTERS = {
    "memory": ("oom_kill", "/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"),
    "processes": ("max", "/sys/fs/cgroup/pids.events", "/sys/fs/cgroup/pids/pids.events"),
}

_counts_so_far: dict[str, int] = {}
# While a command runs, each of these is called whenever its descriptor can be read.
readers: "dict[int, Callable[[], object]]" = {}
at_start: "list[Callable[[], object]]" = []  # each of these is called once a command has started
pipes: "list[Pipe]" = []  # the pipe to another container, which ends with the next command
_running: list[int] = []


class Stream:
    """The start and the end of what was written to a pipe, and the count of the rest."""

    def __init__(self, keep: int) -> None:
        self.reader, self.writer = os.pipe()
        self.half = keep // 2
        self.total = 0
        self.head = bytearray()
        self.tail = bytearray()
        readers[self.reader] = self.read

    def read(self) -> None:
        """Take what is waiting in the pipe."""
        data = os.read(self.reader, 65536)
        room = self.half - len(self.head)
        self.head += data[:room]
        self.tail += data[room:]
        del self.tail[: -self.half]
        self.total += len(data)

    def finish(self) -> bytes:
        """Close the pipe, and return what was kept."""
        del readers[self.reader]
        os.close(self.reader)
        os.close(self.writer)
        omitted = self.total - len(self.head) - len(self.tail)
        if not omitted:
            return bytes(self.head + self.tail)
        return bytes(self.head + b"\n[output truncated: %d bytes omitted]\n" % omitted + self.tail)


def run(
    argv: list[str], env: dict[str, str], cwd: str, timeout: float, keep: int, merged: bool, mounts: list[str]
) -> None:
    """Run a command to its end or its deadline, and report how it went."""
    folders.settle()
    stdout = Stream(keep)
    stderr = Stream(keep)
    errors_go_to = stdout if merged else stderr
    started = time.monotonic()
    child = os.fork()
    if child == 0:
        _become(argv, env, cwd, stdout.writer, errors_go_to.writer)
    try:
        clock = Clock(child, started)
        _running.append(child)
        for function in at_start:
            function()
        exit_code = _wait(child, clock, timeout)
        elapsed_ms = int(clock.elapsed_s() * 1000)
    finally:
        _running.clear()
        _kill_stragglers(child)
    while pipes:
        pipes.pop().close()
    _drain()
    _send_output(wire.STDOUT, stdout.finish())
    _send_output(wire.STDERR, stderr.finish())
    timed_out = exit_code is None
    ending = wire.number(exit_code or 0) + wire.number(timed_out) + wire.number(elapsed_ms)
    wire.send(wire.EXIT, ending + _limit_hit(mounts).encode())


def interrupt() -> None:
    """End the command that is running, if there is one."""
    for child in _running:
        os.kill(child, signal.SIGKILL)


def watch_children() -> None:
    """Make the end of a child wake the loop in `_wait`."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # PID 1 gets only the signals that it handles
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    readers[reader] = lambda: os.read(reader, 4096)


def _send_output(kind: bytes, output: bytes) -> None:
    """Send a stream's last chunk in a frame of `kind`, after any others in DATA frames."""
    start = 0
    while len(output) - start > wire.CHUNK:
        wire.send(wire.DATA, output[start : start + wire.CHUNK], flush=False)
        start += wire.CHUNK
    wire.send(kind, output[start:], flush=False)


def _become(argv: list[str], env: dict[str, str], cwd: str, stdout: int, stderr: int) -> None:
    """Turn this forked process into the command. This never returns."""
    try:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(stdout, 1)
        os.dup2(stderr, 2)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.chmod(cwd, 0o755)
        os.chdir(cwd)
        os.execve(_find_program(argv[0], env.get("PATH", os.defpath)), argv, env)
    except OSError as error:
        complaint = f"cannot run {argv[0]}: {error.strerror}"
        if argv[0] == "sh":
            complaint += " (this image has no shell: write the command as a list)"
        os.write(2, f"{complaint}\n".encode())
    finally:
        os._exit(127)


def _find_program(name: str, search_path: str) -> str:
    if "/" in name:
        return name
    candidates = [os.path.join(folder, name) for folder in search_path.split(":")]
    for candidate in candidates:
        if os.path.isfile(candidate):
            return candidate
    return candidates[0]  # running it fails with the usual message


def _wait(child: int, clock: Clock, timeout: float) -> int | None:
    """Serve the readers until the child ends, and return its exit code. None means that time ran out."""
    while True:
        pause_s = min(timeout - clock.elapsed_s(), clock.until_next_tick_s())
        _serve(list(readers), max(0.0, pause_s))
        lost_before_s = clock.lost_s
        seems_over = clock.elapsed_s() >= timeout
        clock.tick(settle=seems_over)
        exit_code = _reap(child)
        if exit_code is not None:
            return exit_code
        if clock.lost_s > lost_before_s:
            wire.send(wire.TIME_LOST, wire.number(int(clock.lost_s * 1000)))
        elif seems_over:
            return None


def _serve(descriptors: list[int], timeout: float) -> bool:
    """Call the reader of each descriptor that can be read, and tell whether there was one."""
    ready, _, _ = select.select(descriptors, [], [], timeout)
    for descriptor in ready:
        readers[descriptor]()
    return bool(ready)


def _drain() -> None:
    """Read what the command left in its pipes and in the journal. The host's next message can wait."""
    descriptors = [descriptor for descriptor in readers if descriptor != 0]
    while _serve(descriptors, 0):
        pass


def _reap(child: int) -> int | None:
    """Collect ended processes, orphans too. Return the child's exit code, if it is among them."""
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == 0:
            return None
        if pid != child:
            continue
        if os.WIFSIGNALED(status):
            return 128 + os.WTERMSIG(status)  # as a shell reports it
        return os.WEXITSTATUS(status)


def _kill_stragglers(child: int) -> None:
    while True:
        for target in _kill_targets(child):
            try:  # noqa: SIM105 - contextlib is slow to import
                os.kill(target, signal.SIGKILL)
            except (ProcessLookupError, PermissionError):
                pass
        try:
            os.waitpid(-1, 0)
        except ChildProcessError:
            return


def _kill_targets(child: int) -> list[int]:
    # In a container, -1 means everything but us. Outside one it would be all of the user's processes.
    if os.getpid() == 1:
        return [-1]
    return [-child, *_adopted()]


def _adopted() -> list[int]:
    try:
        with open(f"/proc/self/task/{os.getpid()}/children") as file:
            return [int(pid) for pid in file.read().split()]
    except OSError:
        return []


def _limit_hit(mounts: list[str]) -> str:
    """Name the limit that was hit since the last call: "" for none, "?" if the kernel does not tell us."""
    if os.getpid() != 1:
        return ""
    counts = {limit: _read_counter(*where) for limit, where in COUNTERS.items()}
    hit = [limit for limit, count in counts.items() if count > _counts_so_far.get(limit, 0)]
    _counts_so_far.update(counts)
    if any(os.statvfs(mount).f_bavail == 0 for mount in mounts):
        hit.append("disk")
    if hit:
        return hit[0]
    if counts["memory"] < 0:
        return "?"
    return ""


def _read_counter(counter: str, *files: str) -> int:
    """Read a counter from the first file that has it, or return -1."""
    for name in files:
        try:
            with open(name, "rb", buffering=0) as file:
                words = file.read().decode().split()
            return int(words[words.index(counter) + 1])
        except (OSError, ValueError):
            continue
    return -1
