"""The client's side of a sync."""

from boardsync.model import Board
from deepdiff import DeepDiff, Delta
from deepdiff.serialization import json_dumps


def changes(before: Board, after: Board) -> bytes:
    """What to send so that the server's `before` becomes `after`."""
    return Delta(DeepDiff(before, after), serializer=json_dumps).dumps().encode()
