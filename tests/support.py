"""Small benches made on the spot, and the command line as a user runs it."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import tomlkit
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from codegenie.benches.signing import sign

REPO = Path(__file__).resolve().parent.parent

RUBRIC = """
def score(case, harness_output):
    passed = all(check["passed"] for check in harness_output["checks"].values())
    return {"passed": passed, "score": float(passed)}
"""
FIXED = {"name": "fixed", "kind": "command", "command": "grep -q good app.txt"}
FIX = "echo good > app.txt"


def write(root, files):
    """Write {relative path: text or bytes}. Text is dedented."""
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())


def write_key(root):
    """Write the Ed25519 pair `key` and `key.pub`, and return the flag that signs with it."""
    key = Ed25519PrivateKey.generate()
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    public = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
    write(root, {"key": private, "key.pub": public})
    return ("--sign-key", "key")


class ToyBench:
    """The bench `toy` under `root`/bench. By default a case passes once app.txt says good."""

    def __init__(self, root, rubric=RUBRIC, tiers=None):
        self.folder = Path(root, "bench", "toy")
        tiers = tiers or {"bronze": 1}
        write(
            self.folder,
            {
                "registration.py": f"""
                    from codegenie.eval import register_task_class

                    @register_task_class("toy", min_cases_for_promotion={tiers!r})
                    class Toy: ...
                """,
                "breakdown_keys.py": """
                    from enum import StrEnum

                    class BreakdownKey(StrEnum):
                        FIXED = "fixed"
                """,
                "failure_modes.yaml": """
                    toy.harm: {severity: block, description: It did harm.}
                    toy.miss: {severity: warn, description: It missed.}
                """,
                "rubric.py": rubric,
                "README.md": "A toy.\n",
            },
        )

    def case(self, case_id="c1", files=None, **fields):
        """Add a case, with `files` on top of the default ones and `fields` in its case.toml."""
        spec = {
            "case_id": case_id,
            "task_class": "toy",
            "instruction": "Make it good.",
            "disposition": "positive",
            "difficulty": "easy",
            "source": "curated",
            "curation_class": "held-out",
            "added_at": "2026-12-25",
            "last_validated_at": "2026-12-25",
            "checks": [FIXED],
        }
        defaults = {"input/app.txt": "bad\n", "expected/solution/app.txt": "good\n"}
        write(
            self.folder / "cases" / case_id,
            {"case.toml": tomlkit.dumps(spec | fields), **defaults, **(files or {})},
        )
        return self

    def write(self, files):
        write(self.folder, files)
        return self

    def without_rubric(self):
        """Leave the grading to the built-in rule."""
        for name in ("rubric.py", "breakdown_keys.py", "failure_modes.yaml"):
            (self.folder / name).unlink()
        return self

    def sign(self):
        sign(self.folder)
        return self


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def cases(self):
        return {line["case_id"]: line for line in self.lines if line["kind"] == "case"}

    @property
    def aggregate(self):
        return next(line for line in self.lines if line["kind"] == "aggregate")

    @property
    def events(self):
        """The log of a command that was given -v."""
        return [json.loads(line) for line in self.stderr.splitlines() if line.startswith("{")]


def start(*arguments, cwd, env=None):
    """Start codegenie as a process of its own."""
    return subprocess.Popen(
        [sys.executable, "-m", "codegenie", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    stdout, stderr = process.communicate(timeout=900)
    assert "Traceback" not in stderr, stderr
    return Result(process.returncode, stdout, stderr)
