"""A stop signal stops the command whichever thread the kernel gives it to."""

import subprocess
import sys

import pytest

SIGNAL_TO_ANOTHER_THREAD = """
import signal, sys, threading, time
from codegenie.cli.signals import handle_stop_signals

def take_the_signal():
    time.sleep(0.3)  # by now the main thread sleeps
    signal.pthread_kill(threading.get_ident(), signal.Signals[sys.argv[1]])

signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
handle_stop_signals()
try:
    threading.Thread(target=take_the_signal).start()
    threading.Event().wait()
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_that_another_thread_takes_wakes_the_main_thread(name):
    command = [sys.executable, "-c", SIGNAL_TO_ANOTHER_THREAD, name]
    done = subprocess.run(command, capture_output=True, text=True, timeout=20, check=False)
    assert (done.stdout, done.stderr) == ("stopped\n", "")
