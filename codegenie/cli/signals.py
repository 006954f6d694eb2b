"""Ctrl-C, SIGTERM and SIGHUP. The first stops the command, and later ones cannot cut its clean-up short."""

import os
import signal
import threading

from codegenie.cli.exits import Code

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
PATIENCE_S = 5.0

_signalled = threading.Event()


def handle_stop_signals() -> None:
    """Make each of the signals raise KeyboardInterrupt."""
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    for number in _STOP_SIGNALS:
        if number != signal.SIGHUP or not under_nohup:
            signal.signal(number, _interrupt)


def limit_the_wait_for_output() -> None:
    """After a signal, end the process soon even if nobody reads its output. Call it once all is safe."""
    if _signalled.is_set():
        timer = threading.Timer(PATIENCE_S, os._exit, [Code.ERROR])
        timer.daemon = True
        timer.start()


def _interrupt(*_: object) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    _signalled.set()
    raise KeyboardInterrupt
