"""Running a command in each of two boxes, with one pipe between them. The host reads none of its bytes."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from codegenie.sandbox.box import Box, BoxLost, Capture, CommandResult

MAX_PIPED_BYTES = 128 * 2**20  # each way, while one pair of commands runs
_FRAME_OVERHEAD_BYTES = 64
_FOLLOWER_TIMEOUTS = 10  # The follower is ended with the leader, whose clock may stand still for a while.
_FOLLOWER_SPARE_S = 120


@dataclass(frozen=True)
class Side:
    """A command, its box, and the path of the socket at which it finds the pipe."""

    box: Box
    pipe: str
    command: Sequence[str]
    env: Mapping[str, str]


@dataclass(frozen=True)
class PairResult:
    """How the leader ended, and what went wrong with the follower, if anything did."""

    leader: CommandResult
    flooded: bool
    follower_limit: str | None
    follower_lost: BoxLost | None


class _OneWay:
    """Carries bytes to a box from a thread of its own, so that a box that does not read holds up nothing."""

    def __init__(self, to: Box) -> None:
        self.flooded = False
        self._to = to
        self._room = MAX_PIPED_BYTES
        self._sender = ThreadPoolExecutor(1, "pipe")

    def carry(self, data: bytes) -> None:
        if self.flooded or not data:
            return
        self._room -= len(data) + _FRAME_OVERHEAD_BYTES
        if self._room < 0:
            self.flooded = True
            self.hang_up()
        else:
            self._send(data)

    def hang_up(self) -> None:
        self._send(b"")

    def close(self) -> None:
        self._sender.shutdown(cancel_futures=True)

    def _send(self, data: bytes) -> None:
        with suppress(RuntimeError):  # it has been closed
            self._sender.submit(self._to.feed_pipe, data)


def run_pair(leader: Side, follower: Side, timeout_s: float, capture: Capture) -> PairResult:
    """Run both commands. The follower is ended when the leader ends."""
    to_leader = _OneWay(leader.box)
    to_follower = _OneWay(follower.box)
    leader.box.open_pipe(leader.pipe, to_follower.carry)
    follower.box.open_pipe(follower.pipe, to_leader.carry)
    follower_timeout_s = _FOLLOWER_TIMEOUTS * timeout_s + _FOLLOWER_SPARE_S
    wait_for_follower = follower.box.start(follower.command, follower.env, follower_timeout_s)
    wait_for_leader = leader.box.start(leader.command, leader.env, timeout_s, capture=capture)
    with ThreadPoolExecutor(1, "follower") as pool:
        following = pool.submit(wait_for_follower)
        following.add_done_callback(lambda _: to_leader.hang_up())
        try:
            result = wait_for_leader()
        finally:
            to_leader.close()
            to_follower.close()
            follower.box.interrupt()
    flooded = to_leader.flooded or to_follower.flooded
    try:
        return PairResult(result, flooded, following.result().limit, None)
    except BoxLost as lost:
        return PairResult(result, flooded, lost.limit, lost)
