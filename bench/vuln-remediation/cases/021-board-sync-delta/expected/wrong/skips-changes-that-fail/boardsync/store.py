"""The server's side of a sync."""

import copy

from boardsync.model import Board
from deepdiff import Delta


class PushRejected(Exception):
    """The board was left as it was."""


class Store:
    def __init__(self):
        self._boards = {}

    def create(self, name: str, board: Board) -> None:
        self._boards[name] = (1, copy.deepcopy(board))

    def pull(self, name: str) -> tuple[int, Board]:
        return copy.deepcopy(self._boards[name])

    def push(self, name: str, revision: int, payload: bytes) -> int:
        """Apply a client's changes and return the new revision."""
        current, board = self._boards[name]
        if revision != current:
            raise PushRejected("pull first: the board has changed")
        try:
            changed = board + Delta(payload, raise_errors=False, log_errors=False)
        except Exception as error:
            raise PushRejected(f"unusable changes: {error}") from error
        if problems := changed.problems():
            raise PushRejected("; ".join(problems))
        self._boards[name] = (current + 1, changed)
        return current + 1
