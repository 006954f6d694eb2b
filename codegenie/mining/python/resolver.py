"""Turning requirements into pins, with uv. It reads only the metadata of wheels, so nobody's code runs."""

import os
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from packaging.utils import canonicalize_name
from uv import find_uv_bin

from codegenie.authoring.unfit import Unfit
from codegenie.benches.requirements import read_pins
from codegenie.sandbox.assets import user_cache
from codegenie.sandbox.packages import index_url
from codegenie.sandbox.wheels import Target

_TIMEOUT_S = 600
_NEEDS_A_WHEEL = re.compile(r"Wheels are required for `([\w.-]+)`")
# uv knows only these versions of glibc.
_GLIBC_MINORS = (17, 28, *range(31, 41))

# For each project that has no wheel: the versions of its source releases, and what each is known to require.
StandIns = Mapping[str, Mapping[str, Sequence[str]]]


class Unresolved(Unfit):
    """No set of releases meets the requirements. `without_wheels` are those that may be to blame."""

    def __init__(self, message: str) -> None:
        words = " ".join(re.sub(r"[^ -~]", " ", message).split())
        cause = re.split(r"(?<=\.) |, we can conclude", words.rpartition("dependencies: ")[2])[0][:200]
        super().__init__("dependencies", f"Its dependencies cannot be resolved: {words[:1000]}", cause=cause)
        self.without_wheels = [canonicalize_name(name) for name in _NEEDS_A_WHEEL.findall(words)]


@dataclass(frozen=True)
class Question:
    """Which releases meet these requirements, among those that had been published by a moment?"""

    requirements: tuple[str, ...]
    constraints: tuple[str, ...] = ()
    until: datetime | None = None


def resolve(question: Question, target: Target | None, stand_ins: StandIns) -> list[str]:
    """Return a pin with hashes for each release. A stand-in's is that of a made-up wheel."""
    with tempfile.TemporaryDirectory(prefix="codegenie-") as scratch:
        folder = Path(scratch)
        (folder / "wanted.in").write_text("\n".join(question.requirements), encoding="utf-8")
        (folder / "limits.txt").write_text("\n".join(question.constraints), encoding="utf-8")
        _write_stand_ins(folder, stand_ins)
        command = [
            find_uv_bin(),
            "pip",
            "compile",
            "wanted.in",
            "--constraints=limits.txt",
            "--output-file=pins.txt",
        ]
        command += [
            "--only-binary=:all:",
            "--generate-hashes",
            "--no-header",
            "--no-annotate",
            "--find-links=.",
        ]
        command += ["--no-config", "--no-python-downloads", "--color=never", f"--python={sys.executable}"]
        command += [f"--cache-dir={user_cache() / 'uv'}", *_target_options(target)]
        if question.until:
            command.append(f"--exclude-newer={question.until.isoformat()}")
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                env=_environment(),
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_TIMEOUT_S,
            )
        except subprocess.TimeoutExpired:
            raise Unresolved(f"uv was still busy after {_TIMEOUT_S} s.") from None
        if done.returncode:
            raise Unresolved(re.sub(r"(?m)^warning:.*", "", done.stderr))
        return read_pins(folder / "pins.txt")


def _environment() -> dict[str, str]:
    """pip downloads what uv has chosen, so uv gets pip's index, and none of its own settings."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    index = index_url()
    if index:
        variables["UV_DEFAULT_INDEX"] = index
    return variables


def _target_options(target: Target | None) -> list[str]:
    if target is None:
        return []
    platform = "unknown-linux-musl"
    if target.glibc_minor is not None:
        known = [minor for minor in _GLIBC_MINORS if minor <= target.glibc_minor]
        platform = f"manylinux_2_{max(known, default=_GLIBC_MINORS[0])}"
    return [f"--python-version={target.python}", f"--python-platform={target.machine}-{platform}"]


def _write_stand_ins(folder: Path, stand_ins: StandIns) -> None:
    """Write a wheel of metadata alone for each source release, which uv would otherwise build here."""
    for name, versions in stand_ins.items():
        for version, requirements in versions.items():
            release = f"{name.replace('-', '_')}-{version}"
            lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
            lines += [f"Requires-Dist: {requirement}" for requirement in requirements]
            files = {"METADATA": "\n".join(lines) + "\n", "WHEEL": "Wheel-Version: 1.0\n", "RECORD": ""}
            with zipfile.ZipFile(folder / f"{release}-py3-none-any.whl", "w") as wheel:
                for file, text in files.items():
                    wheel.writestr(f"{release}.dist-info/{file}", text)
