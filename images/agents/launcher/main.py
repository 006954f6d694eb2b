"""Replace this process with the agent that the host has chosen."""

import os
import signal
import sys

from . import aider, claude_code, codex, mini_swe_agent
from .job import CannotStart, Job, Start

AGENTS = {
    "aider": aider.prepare,
    "claude-code": claude_code.prepare,
    "codex": codex.prepare,
    "mini-swe-agent": mini_swe_agent.prepare,
}


def main() -> None:
    """Start the agent that the one argument names."""
    name = sys.argv[1]
    job = Job.given()
    try:
        job.require("sh")
        _become(AGENTS[name](job), job)
    except CannotStart as cause:
        sys.exit(str(cause))


def _become(start: Start, job: Job) -> None:
    prompt = job.write("prompt.md", job.prompt)  # an argument could not hold a long one
    os.dup2(os.open(prompt, os.O_RDONLY), 0)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execve(start.command[0], start.command, start.env)
    except FileNotFoundError as error:  # the program is there, so what is missing is its loader
        raise CannotStart("the image has no glibc for the agent's architecture") from error
    except OSError as error:
        raise CannotStart(f"its program does not run: {error.strerror}") from error
