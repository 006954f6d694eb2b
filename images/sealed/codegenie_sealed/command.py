"""$SUBJECT: runs a command in the subject, with this process's streams, and exits with its code."""

from __future__ import annotations

import os
import sys
import threading
from contextlib import suppress

from . import streams

NOT_RUN = 125


def main(argv: list[str]) -> int:
    """Run the command, and return its exit code."""
    if not argv:
        print("usage: $SUBJECT COMMAND [ARGUMENT...]", file=sys.stderr)
        return NOT_RUN
    packets = streams.open_command(streams.read_plan(), argv)
    threading.Thread(target=_send_input, args=(packets,), daemon=True).start()
    outputs = {streams.DATA: sys.stdout.buffer, streams.STDERR: sys.stderr.buffer}
    with suppress(EOFError, BrokenPipeError):
        while True:
            kind, _, payload = packets.receive()
            if kind == streams.EXIT and len(payload) == 1:
                return payload[0]
            if kind in outputs:
                outputs[kind].write(payload)
                outputs[kind].flush()
    return NOT_RUN


def _send_input(packets: streams.Packets) -> None:
    with suppress(OSError):
        for data in iter(lambda: os.read(0, streams.CHUNK), b""):
            packets.send(streams.DATA, payload=data)
    with suppress(OSError):
        packets.send(streams.END)
