"""The oracle on a case whose reference fix is a script, expected/solve.sh, which it runs as a SUT."""

import codecs
from dataclasses import replace

from codegenie.benches.cases import Case
from codegenie.benches.config import SutConfig
from codegenie.benches.suts import Sut
from codegenie.core.environment import SOLVE_SCRIPT
from codegenie.core.tree import Entry


def sut_for(sut: Sut, case: Case) -> Sut:
    """Return the SUT as it works on one case. Only the oracle differs from case to case."""
    if sut.ref.kind != "oracle" or SOLVE_SCRIPT not in case.expected:
        return sut
    as_saved = case.expected[SOLVE_SCRIPT].read()
    script = Entry.of(as_saved.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n"))
    files = {path: entry for path, entry in case.expected.items() if not path.startswith("hidden/")}
    # A shell runs a file with no #! line itself.
    config = SutConfig(command=f'"$SUT_DIR/{SOLVE_SCRIPT}"')
    return replace(sut, config=config, files={**files, SOLVE_SCRIPT: script.with_executable(True)})
