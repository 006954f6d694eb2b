"""Warnings that many calls of a run would give, and that the user should read once."""

import threading
from collections import defaultdict

from codegenie.core.log import warn

MAX_OF_A_NAME = 10  # a container chooses what is refused, and must not be able to flood the terminal


class Notices:
    """The warnings that one run has given."""

    def __init__(self) -> None:
        self._given: defaultdict[str, set[str]] = defaultdict(set)
        self._lock = threading.Lock()

    def warn_once(self, name: str, message: str, *, about: str = "") -> None:
        """Log a warning, unless one with the same name was about the same thing."""
        with self._lock:
            subjects = self._given[name]
            if about in subjects or len(subjects) >= MAX_OF_A_NAME:
                return
            subjects.add(about)
        warn(name, message)
