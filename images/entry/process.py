"""Running one command: its output drained and capped, its time limited, its stragglers killed."""

import os
import select
import time

from . import clock, lay, usage, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Callable
else:
    import _signal as signal  # `signal` would import enum

# Called whenever their descriptor can be read while a command runs.
readers: "dict[int, Callable[[], object]]" = {}


class Stream:
    """The start and the end of what was written to a pipe, and the count of the rest."""

    def __init__(self, keep: int) -> None:
        self.reader, self.writer = os.pipe()
        self.half, self.total = keep // 2, 0
        self.head, self.tail = b"", b""
        readers[self.reader] = self.read

    def read(self) -> None:
        data = os.read(self.reader, 65536)
        room = self.half - len(self.head)
        self.head += data[:room]
        self.tail = (self.tail + data[room:])[-self.half :]
        self.total += len(data)

    def finish(self) -> bytes:
        del readers[self.reader]
        os.close(self.reader)
        os.close(self.writer)
        omitted = self.total - len(self.head) - len(self.tail)
        return (
            self.head
            + (b"\n[output truncated: %d bytes omitted]\n" % omitted if omitted else b"")
            + self.tail
        )


def run(argv: list[str], env: dict[str, str], cwd: str, timeout: float, keep: int, mounts: list[str]) -> None:
    """Run a command to its end or its deadline, and report how it went."""
    lay.sound_folders.clear()
    stdout, stderr = Stream(keep), Stream(keep)
    clock.note_command_start()
    started = time.monotonic()
    child = os.fork()
    if child == 0:
        _become(argv, env, cwd, stdout.writer, stderr.writer)
    try:
        exit_code = _wait(child, started + timeout)
        elapsed_ms = int((time.monotonic() - started) * 1000)
    finally:
        _kill_stragglers(child)
    while ready := select.select([fd for fd in readers if fd], [], [], 0)[0]:
        for fd in ready:
            readers[fd]()
    wire.send(b"1", stdout.finish(), flush=False)
    wire.send(b"2", stderr.finish(), flush=False)
    ending = wire.number(exit_code or 0) + wire.number(exit_code is None) + wire.number(elapsed_ms)
    wire.send(b"X", ending + usage.limit_hit(mounts).encode())


def watch_children() -> None:
    """Make the end of a child wake the loop in `_wait`."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # PID 1 gets only the signals that it handles
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    readers[reader] = lambda: os.read(reader, 4096)


def _become(argv: list[str], env: dict[str, str], cwd: str, stdout: int, stderr: int) -> None:
    try:
        os.setsid()
        for source, target in ((os.open(os.devnull, os.O_RDONLY), 0), (stdout, 1), (stderr, 2)):
            os.dup2(source, target)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.chmod(cwd, 0o755)
        os.chdir(cwd)
        search = [""] if "/" in argv[0] else env.get("PATH", os.defpath).split(":")
        programs = [os.path.join(folder, argv[0]) for folder in search]
        os.execve(next(filter(os.path.isfile, programs), programs[0]), argv, env)
    except OSError as error:
        hint = " (this image has no shell: write the command as a list)" if argv[0] == "sh" else ""
        os.write(2, f"cannot run {argv[0]}: {error.strerror}{hint}\n".encode())
    finally:
        os._exit(127)


def _wait(child: int, deadline: float) -> int | None:
    while (left := deadline - time.monotonic()) > 0:
        for fd in select.select(list(readers), [], [], min(left, 3600))[0]:
            readers[fd]()
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:  # orphans come to us too
            if ended[0] == child:
                code = os.waitstatus_to_exitcode(ended[1])
                return code if code >= 0 else 128 - code
    return None


def _kill_stragglers(child: int) -> None:
    while True:
        # In a container, -1 means everything but us. Outside one it would be all of the user's processes.
        for target in [-1] if os.getpid() == 1 else [-child, *_adopted()]:
            try:  # noqa: SIM105 - contextlib is slow to import
                os.kill(target, signal.SIGKILL)
            except (ProcessLookupError, PermissionError):
                pass
        try:
            os.waitpid(-1, 0)
        except ChildProcessError:
            return


def _adopted() -> list[int]:
    try:
        with open(f"/proc/self/task/{os.getpid()}/children") as file:
            return [int(pid) for pid in file.read().split()]
    except OSError:
        return []
