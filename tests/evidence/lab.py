"""The real command line, cache and chain, with a scripted SUT and rubric in place of their processes."""

import json
import re
import shlex
from pathlib import Path

from codegenie.core.answer import Answer, Execution
from codegenie.core.record import Qualities
from codegenie.core.score import BenchScore, reserved
from codegenie.core.tree import Entry
from codegenie.eval.errors import CodegenieError
from codegenie.grading.values import Grade, Results
from tests.support import ToyBench, write

TIERS = "schema_version: 1\nisolation_class: subprocess\n"


class Lab:
    """A bench of `count` cases c01, c02, ..., and the SUT ./agent, which passes unless told otherwise.

    What the SUT does on a case is a score, a failure code, or "error". A rubric.py that holds the word
    LENIENT passes everything.
    """

    def __init__(self, root, cli, monkeypatch, count=10, tiers=None, studied=0):
        self.root, self.cli, self.script, self.solved, self.takes_ms = root, cli, {}, 0, 100
        self.checks_take_ms = 0
        self.bench = ToyBench(root, tiers=tiers or {"bronze": 1, "silver": 1})
        for number in range(1, count + 1):
            self.add(
                f"c{number:02}", curation_class="rag-corpus-derived" if number <= studied else "held-out"
            )
        self.bench.sign()
        write(root, {"agent/sut.toml": 'command = "sh $SUT_DIR/fix.sh"', "agent/fix.sh": "true"})
        self.tiers()
        monkeypatch.setattr("codegenie.runner.runner.open_executor", lambda *_: self)

    def add(self, case_id, **fields):
        return self.bench.case(case_id, {"input/name.txt": case_id}, **fields)

    def tiers(self, text=""):
        write(self.root, {"trust-tiers.yaml": TIERS + text})

    def append(self, path, text="\n# touched\n"):
        with open(self.root / path, "a") as file:
            file.write(text)

    def run(self, *flags, sut="agent", **script):
        self.script = script
        return self.cli("run", "--isolation", "subprocess", *(["--sut", sut] if sut else []), *flags)

    def regrade(self, *flags):
        return self.cli("regrade", "--isolation", "subprocess", *flags)

    def verdict(self, *flags, tier="bronze"):
        result = self.cli("promote-verdict", "--task-class", "toy", "--target-tier", tier, *flags)
        assert result.stdout, result.stderr
        (line,) = result.lines
        assert result.code == (0 if line["evidence_sufficient"] else 7)
        return line

    def paste(self, text, **script):
        """Run every command that a message offers, as a shell would split it."""
        self.script = script
        commands = [part for line in re.findall(r"`(codegenie [^`]+)`", text) for part in line.split(" && ")]
        assert commands, text
        return [self.cli(*shlex.split(command)[1:]) for command in commands]

    def prepare(self, needs): ...

    def close(self): ...

    def capacity(self, limits):
        return 1

    def solve(self, job, models):
        self.solved += 1
        outcome = self.script.get(job.input["name.txt"].read().decode(), 1.0)
        if outcome == "error":
            raise CodegenieError("the disk fell off")
        code = outcome if str(outcome).startswith("sut.") else None
        return Execution(Answer(0, code, stdout=json.dumps(outcome).encode()), self.takes_ms)

    def check(self, job, answer):
        return Results(Entry.of(b""))

    def score(self, job, answer, results, models):
        outcome = json.loads(answer.stdout)
        outcome = self.script.get(f"grade_{job.case.id}", outcome)
        if outcome == "overran":
            return Grade(BenchScore(passed=False, score=0), "a check timed out", repeatable=False)
        if str(outcome).startswith(("sut.", "rubric.")):
            score = reserved(outcome, "scripted")
        elif not job.rubric.built_in and b"LENIENT" in job.rubric.files["rubric.py"].read():
            score = BenchScore(passed=True, score=1)
        elif isinstance(outcome, str):
            mode = {"code": outcome, "severity": job.rubric.taxonomy[outcome]}
            score = BenchScore(passed=mode["severity"] != "block", score=1, failure_modes=[mode])
        else:
            score = BenchScore(passed=outcome >= 0.5, score=outcome)
        score = score.model_copy(update={"wall_clock_ms": self.checks_take_ms})
        qualities = self.script.get(f"qualities_{job.case.id}", self.script.get("qualities", {}))
        return Grade(score, None, "timeout" not in str(outcome), qualities=Qualities(**qualities))

    def chain_copy(self, sequence, change):
        """Chain a copy of a record, after `change` has edited it as plain data."""
        from codegenie.eval import BenchRunReport
        from codegenie.evidence.chain import Chain

        chain = Chain(Path(".codegenie/eval/runs"))
        record = chain.open(chain.find(str(sequence))).model_dump(mode="json")
        change(record)
        return chain.append(BenchRunReport.model_validate(record | {"artifacts": {}}))


def forget_solver(record):
    """Make a record look like one from before `solver` was a source."""
    for case in record["per_case"]:
        del case["sources"]["solver"]


def notes(verdict):
    return "\n".join(verdict["notes"])


def reasons(verdict):
    return "\n".join(verdict["reasons"])
