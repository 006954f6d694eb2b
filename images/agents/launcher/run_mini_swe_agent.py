"""Run `mini` on the task on standard input. Only the agent's own Python can import this module."""

import os
import shlex
import sys
from typing import Any

from minisweagent.environments.local import LocalEnvironment  # type: ignore[import-not-found]
from minisweagent.run.mini import app  # type: ignore[import-not-found]


class CaseEnvironment(LocalEnvironment):  # type: ignore[misc]
    """Runs the model's commands with the case's variables, in place of the agent's."""

    def execute(self, action: dict[str, Any], *arguments: Any, **options: Any) -> Any:
        """Run one command."""
        command = shlex.join(["exec", os.environ["CASE_SHELL"], str(action.get("command", ""))])
        return super().execute(action | {"command": command}, *arguments, **options)


if __name__ == "__main__":
    task = sys.stdin.read()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # commands inherit it
    app([*sys.argv[1:], "--task", task])
