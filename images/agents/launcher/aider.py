"""Aider, on one message. It runs no command of the model's, but runs the tests after each edit."""

import os
import shlex
import subprocess

from .job import PYTHON, CannotStart, Job, Start

OPTIONS = (
    "--yes-always",
    *("--no-analytics", "--no-check-update", "--no-show-release-notes", "--no-show-model-warnings"),
    *("--no-gitignore", "--no-auto-commits", "--no-dirty-commits"),
    *("--no-detect-urls", "--disable-playwright", "--no-suggest-shell-commands"),
    *("--no-pretty", "--no-fancy-input"),
)


def prepare(job: Job) -> Start:
    """Return how to start aider."""
    env = job.python_env()
    command = [str(PYTHON), "-m", "launcher.run_aider", *OPTIONS, "--message-file=/dev/stdin"]
    command += [f"--{role}={job.litellm_model}" for role in ("model", "weak-model", "editor-model")]
    command += [f"--{kind}-history-file={job.home}/{kind}-history" for kind in ("chat", "input")]
    # Aider loads the project's .env file, and only its options override that.
    command += [f"--set-env={name}={value}" for name, value in job.gateway_env.items()]
    lacks_repository = not os.path.lexists(".git")
    if lacks_repository:
        _make_repository(job, env)
    if job.test_command:
        command += ["--auto-test", f"--test-cmd={_write_test_script(job, hide_git=lacks_repository)}"]
    return Start(command, env)


def _make_repository(job: Job, env: dict[str, str]) -> None:
    """Make a repository outside the workspace, since aider sees only the files that git tracks."""
    for arguments in (["init", "--quiet", f"--separate-git-dir={job.home}/git"], ["add", "--all"]):
        try:
            subprocess.run(["git", *arguments], env=env, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise CannotStart(f"git could not list the workspace's files: {error}") from error


def _write_test_script(job: Job, *, hide_git: bool) -> str:
    run_tests = shlex.join([str(job.write_case_shell()), job.test_command or ""])
    lines = [run_tests]
    if hide_git:  # the checks will find no repository, so these tests must find none
        put_back = shlex.quote(f"echo 'gitdir: {job.home}/git' > .git")
        lines = [f"{job.require('rm')} .git", f"trap {put_back} EXIT", run_tests]
    return str(job.write_script("run-tests", *lines))
