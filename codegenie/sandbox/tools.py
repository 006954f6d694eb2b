"""The tools and the data that agents and tests expect of the default image, and which of them it lacks."""

import shlex

from codegenie.sandbox.box import Box

PROGRAMS = ("git", "patch", "diff", "make", "ps", "which", "find", "grep", "sed")
DATA = ("/usr/share/zoneinfo", "/etc/services", "/etc/protocols")


def missing_from(box: Box) -> list[str]:
    """List the expected programs and data that a box does not have."""
    probes = [f"command -v {name} >/dev/null || echo {name}" for name in PROGRAMS]
    probes += [f"test -e {shlex.quote(path)} || echo {path}" for path in DATA]
    reported = box.run("; ".join(probes), {}, 60).stdout.decode(errors="replace").split()
    return [name for name in (*PROGRAMS, *DATA) if name in reported]
