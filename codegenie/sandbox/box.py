"""What the host can do with a running container: lay files, run a command, fetch files."""

import struct
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from codegenie.core.tree import MAX_FILES, Entry, Tree, raw
from codegenie.sandbox.channel import STALL_S, Broken, Channel
from codegenie.sandbox.relay import Handler, Relay, endpoint_env
from codegenie.sandbox.returned import MAX_PATH_BYTES, Delta, Keep, keep_in_memory, read_delta, safe_path

KEPT_OUTPUT_BYTES = 256_000  # of each stream: half from its start, half from its end
GRACE_S = 20.0  # how long past its own deadline a container has to report it
_ENDING = struct.Struct("!qqq")


@dataclass(frozen=True)
class Places:
    """The writable folders of a box."""

    repo: str = "/repo"
    out: str = "/out"
    sut: str = "/sut"
    task: str = "/task"
    tmp: str = "/tmp"
    home: str = "/home/sandbox"


@dataclass(frozen=True)
class CommandResult:
    """How a command ended."""

    exit_code: int | None  # None: it was stopped before it could exit
    stdout: bytes = b""
    stderr: bytes = b""
    elapsed_ms: int = 0
    timed_out: bool = False
    limit: str | None = None  # "memory", "processes" or "disk", if it ran into one
    journal: tuple[bytes, ...] = ()

    @property
    def ending(self) -> str:
        """Its exit code and its last words."""
        last_line = (self.stderr.strip() or self.stdout.strip()).rpartition(b"\n")[2].strip()
        return f"exited with code {self.exit_code}: {last_line[:300].decode(errors='replace')}".removesuffix(
            ": "
        )


class BoxLost(Exception):
    """What ran in the box took it down. The fault of that code, not of the engine."""

    def __init__(self, reason: str, *, limit: str | None = None, timed_out: bool = False) -> None:
        super().__init__(reason)
        self.limit, self.timed_out = limit, timed_out


@dataclass(frozen=True)
class Backing:
    """What a box needs to know from whatever runs it."""

    places: Places
    env: Mapping[str, str]
    python: Sequence[str]  # starts the image's Python with our programs and codegenie.eval importable
    explain: Callable[[Broken], Exception]  # says whose fault a broken stream is
    out_of_memory: Callable[[], bool]


class Box:
    """A new container, used for one job. Any method may raise BoxLost, EngineError or Cancelled."""

    def __init__(self, channel: Channel, backing: Backing) -> None:
        self.places = places = backing.places
        self.python = backing.python
        self._env = {"LANG": "C.UTF-8", **backing.env}
        self._env |= {"HOME": places.home, "TMPDIR": places.tmp, "OUT_DIR": places.out}
        self._channel, self._backing = channel, backing
        self._relay: Relay | None = None
        self._journal: list[bytes] = []

    @property
    def env(self) -> Mapping[str, str]:
        """What every command's environment starts from: the image's own, and nothing of the host's."""
        return self._env

    def put(self, root: str, tree: Tree) -> None:
        """Lay a tree below `root`, replacing whatever is in its way."""
        with self._explained():
            for path, entry in tree.items():
                chunks = entry.chunks()
                start = (raw(root), raw(path), entry.kind, entry.executable, entry.size, next(chunks, b""))
                self._channel.send("put", *start, flush=False)
                for chunk in chunks:
                    self._channel.send(chunk, flush=False)

    def put_folder(self, folder: str, tree: Tree) -> str:
        """Lay a tree in a folder that exists even if the tree is empty, and return the folder."""
        root, _, name = folder.rpartition("/")
        self.put(root, {name: Entry.of(b"", "dir")})
        self.put(folder, tree)
        return folder

    def put_wheels(self, wheels: Tree) -> str:
        """Lay the wheelhouse, and return its folder."""
        return self.put_folder(f"{self.places.task}/wheelhouse", wheels)

    def remove(self, root: str, paths: Iterable[str]) -> None:
        """Remove paths below `root`."""
        with self._explained():
            for path in paths:
                self._channel.send("remove", raw(root), raw(path), flush=False)

    def clear(self, root: str) -> None:
        """Empty a folder."""
        with self._explained():
            self._channel.send("clear", raw(root), flush=False)

    def sync(self) -> None:
        """Wait until all that was asked so far has been done."""
        with self._explained():
            self._channel.send("sync")
            self._expect(b".")

    def open_journal(self, path: str) -> None:
        """Listen on a datagram socket at `path`. What a command sends there comes back in its result."""
        with self._explained():
            self._channel.send("journal", raw(path), flush=False)

    @contextmanager
    def serving(self, handler: Handler | None) -> Iterator[dict[str, str]]:
        """Answer HTTP on the container's loopback, given a handler. Yields the variables that lead there."""
        if handler is None:
            yield {}
            return
        with self._explained():
            self._channel.send("relay")
            port = int.from_bytes(self._expect(b"O"))
        self._relay = Relay(self._channel, handler)
        try:
            yield endpoint_env(f"http://127.0.0.1:{port}")
        finally:
            self._relay.close()

    def run(
        self, command: str | Sequence[str], env: Mapping[str, str], timeout_s: float, cwd: str = ""
    ) -> CommandResult:
        """Run a command, by default in the workspace. Nothing that it started is left running."""
        argv = ["sh", "-c", command] if isinstance(command, str) else list(command)
        places = self.places
        mounts = [places.repo, places.out, places.tmp, places.home]
        self.sync()  # so that laying files does not count against the deadline
        with self._explained():
            self._channel.send(
                "run", argv, {**self._env, **env}, cwd or places.repo, timeout_s, KEPT_OUTPUT_BYTES, mounts
            )
            deadline = time.monotonic() + timeout_s + GRACE_S
            stdout, stderr, ending = (self._expect(kind, deadline) for kind in (b"1", b"2", b"X"))
            if len(ending) < _ENDING.size:
                raise Broken("a malformed result")
        exit_code, timed_out, elapsed_ms = _ENDING.unpack_from(ending)
        limit = ending[_ENDING.size :].decode(errors="replace")
        if limit == "?":
            limit = "memory" if self._backing.out_of_memory() else ""
        journal, self._journal = tuple(self._journal), []
        return CommandResult(
            None if timed_out else exit_code,
            stdout,
            stderr,
            elapsed_ms,
            bool(timed_out),
            limit or None,
            journal,
        )

    def collect(self, root: str, keep: Keep, max_bytes: int, dropped: Iterable[str] = ()) -> Delta:
        """Fetch how `root` differs from what was laid there. Raises TooLarge past a limit."""
        with self._explained():
            self._channel.send("collect", raw(root), _names(dropped), MAX_FILES, max_bytes, MAX_PATH_BYTES)
            return read_delta(self._frame, keep, max_bytes)

    def paths(self, root: str, dropped: Iterable[str] = ()) -> Iterator[str]:
        """The paths of everything below `root` now."""
        with self._explained():
            self._channel.send("list", raw(root), _names(dropped), MAX_PATH_BYTES)
            while (frame := self._frame())[0] == b"P":
                yield safe_path(frame[1])

    def read(self, path: str, max_bytes: int) -> bytes | None:
        """The content of one plain file, or None if there is none. Raises TooLarge past `max_bytes`."""
        with self._explained():
            self._channel.send("read", raw(path), max_bytes)
            delta = read_delta(self._frame, keep_in_memory, max_bytes)
        entry = delta.get("file")
        if entry is None:
            return None
        return entry.read()

    def _expect(self, kind: bytes, deadline: float | None = None) -> bytes:
        got, payload = self._frame(deadline)
        if got != kind:
            raise Broken("a frame out of turn")
        return payload

    def _frame(self, deadline: float | None = None) -> tuple[bytes, bytes]:
        deadline = deadline or time.monotonic() + STALL_S
        while True:
            kind, payload = self._channel.receive(deadline)
            if kind == b"!":
                reason = payload.decode(errors="replace")
                raise BoxLost(f"the container became unusable: {reason}", limit=_limit_named_in(reason))
            if kind == b"J":
                self._journal.append(payload)
            elif kind in b"QB" and self._relay:
                self._relay.accept(kind, payload)
            else:
                return kind, payload

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Broken as cause:
            raise self._backing.explain(cause) from cause


def _names(names: Iterable[str]) -> frozenset[bytes]:
    return frozenset(raw(name) for name in names)


def _limit_named_in(reason: str) -> str | None:
    signs = {"No space left": "disk", "MemoryError": "memory", "BlockingIOError": "processes"}
    return next((limit for sign, limit in signs.items() if sign in reason), None)
