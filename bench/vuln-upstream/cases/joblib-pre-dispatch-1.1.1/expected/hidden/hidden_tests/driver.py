"""Runs a small batch for each setting, and prints what happened."""

import builtins
import contextlib
import json
import sys
import threading

from joblib import Parallel, delayed
from joblib.parallel import ThreadingBackend


class Planted:
    touched = False

    @classmethod
    def touch(cls):
        cls.touched = True
        return 2


builtins.PLANTED = Planted


def observe(setting, n_jobs):
    Planted.touched = False
    taken, seen, released = [], {}, threading.Event()

    class Backend(ThreadingBackend):
        """Has three processors, and holds all tasks until the caller starts to wait for results."""

        def effective_n_jobs(self, n_jobs):
            return 3 if n_jobs == -1 else n_jobs

        @contextlib.contextmanager
        def retrieval_context(self):
            seen["taken_ahead"] = len(taken)
            released.set()
            yield

    def double(number):
        released.wait(20)
        return 2 * number

    def tasks():
        for number in range(20):
            taken.append(number)
            yield delayed(double)(number)

    try:
        run = Parallel(n_jobs=n_jobs, backend=Backend(), batch_size=1, pre_dispatch=setting)
        seen["results"] = run(tasks())
    except Exception as error:
        seen["error"] = repr(error)
    released.set()
    return {**seen, "marker": Planted.touched}


print(json.dumps({name: observe(*given) for name, given in json.load(sys.stdin).items()}))
