"""Ctrl-C, SIGTERM and SIGHUP. The first stops the command, and later ones cannot cut its clean-up short."""

import functools
import os
import signal
import threading

from codegenie.cli.exits import Code

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
PATIENCE_S = 5.0
_RESEND_AFTER_S = 0.2

_signalled = threading.Event()


def handle_stop_signals() -> None:
    """Make each of the signals raise KeyboardInterrupt."""
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    for number in _STOP_SIGNALS:
        if number != signal.SIGHUP or not under_nohup:
            signal.signal(number, _interrupt)
    _watch_for_unnoticed_signals()


def limit_the_wait_for_output() -> None:
    """After a signal, end the process soon even if nobody reads its output. Call it once all is safe."""
    if _signalled.is_set():
        timer = threading.Timer(PATIENCE_S, os._exit, [Code.ERROR])
        timer.daemon = True
        timer.start()


@functools.cache  # one watcher serves the whole process
def _watch_for_unnoticed_signals() -> None:
    """Wake the main thread if it sleeps through a signal.

    Python runs a handler in the main thread alone. If that thread waits for a lock, it is not woken by a
    signal that the kernel gave to another thread, or that came just before the wait began.
    """
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    main_thread = threading.get_ident()
    threading.Thread(target=_resend, args=(reader, main_thread), name="signals", daemon=True).start()


def _resend(reader: int, main_thread: int) -> None:
    while received := os.read(reader, 1):
        number = received[0]
        if number in _STOP_SIGNALS and not _signalled.wait(_RESEND_AFTER_S):
            signal.pthread_kill(main_thread, number)


def _interrupt(*_: object) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    _signalled.set()
    raise KeyboardInterrupt
