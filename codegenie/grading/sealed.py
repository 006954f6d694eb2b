"""Sealed checks: the tests run in a judge's container, and the answer in a subject's."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from codegenie.benches.cases import Case
from codegenie.benches.config import snapshot
from codegenie.core.case import CommandCheck, Limits, RunCheck
from codegenie.core.score import shorten
from codegenie.core.tree import Entry, Tree
from codegenie.grading import environment, guard, workspace
from codegenie.grading.guard_journal import GuardJournal
from codegenie.grading.guard_start import Starter
from codegenie.grading.judges_files import judges_workspace, subjects_modules
from codegenie.grading.judging import judge
from codegenie.grading.reading import capture_for, run_command
from codegenie.grading.values import CheckResult
from codegenie.sandbox.assets import SHIPPED
from codegenie.sandbox.base import Sandbox, room_for
from codegenie.sandbox.box import Box, BoxLost
from codegenie.sandbox.pairing import MAX_PIPED_BYTES, PairResult, Side, run_pair

_START = (
    "import importlib, os, sys; sys.path.insert(0, sys.argv[1]);"
    " os._exit(importlib.import_module('codegenie_sealed.' + sys.argv[2]).main(sys.argv[3:]))"
)


@cache
def _programs() -> Tree:
    """Return the files of images/sealed/, and the one by which the guard starts from PYTHONPATH."""
    shipped = snapshot(SHIPPED / "images" / "sealed")
    files = {path: entry for path, entry in shipped.items() if path.endswith(".py")}
    files["boot.py"] = files.pop("start_hook.py")  # the name that the guard's .pth file looks for
    files["path/sitecustomize.py"] = guard.program()["path/sitecustomize.py"]
    return files | guard.bytecode_of(files, "codegenie_sealed")


def run_sealed(sandbox: Sandbox, case: Case, limits: Limits, final: Tree) -> dict[str, CheckResult]:
    """Return the results of a case's sealed checks, and of those that only prepare the subject."""
    steps = _steps(case)
    answer = workspace.for_checks(case, final)
    wheels = sandbox.wheelhouse(case.spec.wheels, case.image)
    judges = {check.name: judges_workspace(case, check) for check in steps if check.sealed}
    results: dict[str, CheckResult] = {}
    with (
        environment.checks_box(sandbox, case, limits, room_for(answer, wheels, _programs())) as subject,
        environment.checks_box(sandbox, case, limits, room_for(*judges.values(), wheels, _programs())) as box,
    ):
        pair = _Pair(case, answer, box, subject, in_containers=sandbox.isolation == "container")
        try:
            pair.lay(wheels)
            for check in steps:
                if check.sealed:
                    results[check.name] = pair.run(check, judges[check.name])
                else:
                    results[check.name] = pair.prepare(check)
        except BoxLost as lost:
            for check in steps:
                results.setdefault(check.name, CheckResult(False, str(lost)))
    return {check.name: results[check.name] for check in steps if check.runs_apart}


def _steps(case: Case) -> list[RunCheck]:
    """Return the sealed checks, and the plain commands before them, which may build what they test."""
    commands = [check for check in case.spec.checks if isinstance(check, RunCheck)]
    while not commands[-1].runs_apart:
        commands.pop()
    return [
        check
        for check in commands
        if check.runs_apart or (isinstance(check, CommandCheck) and check.runner is None)
    ]


class _Pair:
    """The two containers of one answer's sealed checks."""

    def __init__(
        self, case: Case, answer: Tree, judges_box: Box, subject: Box, *, in_containers: bool
    ) -> None:
        self._case = case
        self._answer = answer
        self._judge = judges_box
        self._subject = subject
        self._in_containers = in_containers  # Otherwise the two share their files and ports anyway.
        self._shared = f"{judges_box.places.tmp}/shared"
        self._lost: BoxLost | None = None

    def lay(self, wheels: Tree) -> None:
        """Give the subject the answer. It gets no hidden file at any time."""
        environment.lay_answer(self._subject, self._case, self._answer)
        for box in (self._subject, self._judge):
            box.export({"WHEELHOUSE": box.put_wheels(wheels)})
            environment.renew_env_dir(box, self._case)
        self._judge.open_journal(f"{self._judge.places.task}/journal")

    def prepare(self, check: RunCheck) -> CheckResult:
        """Run a plain command in the subject."""
        self._restore_subject(check)
        ran = run_command(self._subject, check, check.command, check.env)
        return judge(self._subject, check, ran, GuardJournal())

    def run(self, check: RunCheck, files: Tree) -> CheckResult:
        """Run one sealed check."""
        self._restore_subject(check)
        sides = self._judges_side(check, files), self._subjects_side(check)
        ran = run_pair(*sides, check.timeout_s, capture_for(check))
        self._lost = ran.follower_lost
        result = judge(self._judge, check, ran.leader, GuardJournal())
        result = replace(result, assurance="sealed" if self._in_containers else "open")
        fault = _fault_of(ran)
        if fault is None:
            return result
        return replace(result, passed=False, reason=shorten(fault))

    def _restore_subject(self, check: RunCheck) -> None:
        if self._lost:
            raise self._lost
        environment.restore_protected(self._subject, self._case, check, self._answer, hidden={})

    def _judges_side(self, check: RunCheck, files: Tree) -> Side:
        box = self._judge
        for folder in (box.places.repo, box.places.out):
            box.clear(folder)
        box.put_as_new(box.places.repo, files)
        folder = self._lay_programs(box)
        script = f'#!/bin/sh\nexec {shlex.join(self._program(box, "command"))} "$@"\n'
        box.put(folder, {"subject": Entry.of(script.encode()).with_executable(True)})
        env = {
            **check.env,
            **Starter(self._case, {}, in_container=self._in_containers).prepare(box, check, folder),
            "SUBJECT": f"{folder}/subject",
            "SHARED_DIR": self._shared,
            "PYTEST_DEBUG_TEMPROOT": self._shared,
            "CODEGENIE_GUARD": folder,
            "CODEGENIE_WORKSPACE": box.places.repo,
            "CODEGENIE_SUBJECTS_MODULES": " ".join(subjects_modules(self._case, check, files)),
        }
        theirs = self._subject.places
        plan = {
            "door": f"{folder}/door",
            "journal": f"{box.places.task}/journal",
            "variables": {**box.env, **env},
            "workspace": box.places.repo,
            "root": box.places.root,
            "subjects_workspace": theirs.repo,
            "subjects_root": theirs.root,
            "subjects_programs": f"{theirs.task}/sealed",
        }
        command = check.command
        if isinstance(command, str):
            command = ("sh", "-c", command)
        return self._side(box, check, plan, command, env)

    def _subjects_side(self, check: RunCheck) -> Side:
        self._lay_programs(self._subject)
        return self._side(self._subject, check, {}, (), {**check.env, "SHARED_DIR": self._shared})

    def _side(
        self,
        box: Box,
        check: RunCheck,
        plan: Mapping[str, object],
        command: Sequence[str],
        env: Mapping[str, str],
    ) -> Side:
        folder = f"{box.places.task}/sealed"
        common = {"is_judge": box is self._judge, "pipe": f"{folder}/pipe", "ports": [], "mirrored": None}
        if self._in_containers:
            common |= {"ports": check.ports, "mirrored": self._shared}
        box.put(folder, {"plan.json": Entry.of(json.dumps({**common, **plan}).encode())})
        return Side(box, f"{folder}/pipe", [*self._program(box, "bridge"), *command], env)

    def _lay_programs(self, box: Box) -> str:
        box.remove(box.places.task, ["sealed"])
        box.remove(box.places.tmp, ["shared"])
        box.put_folder(f"{box.places.tmp}/shared", {})
        return box.put_folder(f"{box.places.task}/sealed", _programs())

    def _program(self, box: Box, name: str) -> list[str]:
        """Our programs run on the entry program's Python, since the image need not have one."""
        return [*box.own_python, "-I", "-S", "-c", _START, f"{box.places.task}/sealed", name]


def _fault_of(ran: PairResult) -> str | None:
    """Say why a check has failed whatever its tests reported, if it has."""
    if ran.flooded:
        return f"more than {MAX_PIPED_BYTES // 2**20} MiB crossed between the judge and the subject"
    if ran.follower_limit:
        return f"the subject ran into the {ran.follower_limit} limit"
    if ran.leader.journal:  # Only the judge's own programs write there.
        return ran.leader.journal[0].decode(errors="replace")
    return None
