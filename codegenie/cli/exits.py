"""The exit codes of the commands, and which error gives which."""

from enum import IntEnum

from codegenie.core import errors


class Code(IntEnum):
    """What a command's exit code means."""

    DONE = 0
    ERROR = 1
    COST_CAP = 2
    UNKNOWN_NAME = 3
    NO_BENCH = 4
    TAMPERED = 5
    DIGEST_MISMATCH = 6
    BAR_NOT_MET = 7


_BY_ERROR = {
    errors.TaskClassNotFound: Code.UNKNOWN_NAME,
    errors.SutNotFound: Code.UNKNOWN_NAME,
    errors.BenchNotFound: Code.NO_BENCH,
    errors.ChainTamperDetected: Code.TAMPERED,
    errors.BenchCaseDigestMismatch: Code.DIGEST_MISMATCH,
}


class Exit(Exception):
    """Ends a command with a code. Unlike typer's, it cannot be mistaken for a usage error."""

    def __init__(self, code: Code, message: str = "") -> None:
        self.code = code
        self.message = message


def code_for(error: errors.CodegenieError) -> Code:
    """The exit code of an error."""
    for kind, code in _BY_ERROR.items():
        if isinstance(error, kind):
            return code
    return Code.ERROR
