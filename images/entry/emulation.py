"""Learning whether the kernel can start an image's programs. This runs on the Python that we added."""

import errno
import os
import subprocess
from collections.abc import Iterator

SKIPPED_FOLDERS = {"/proc", "/sys", "/dev", "/.codegenie"}
ELF_MAGIC = b"\x7fELF"


def main() -> None:
    """Start one program of the image and end it. Exit 1 if the kernel does not know its format."""
    for path in _programs():
        try:
            quiet = subprocess.DEVNULL
            with subprocess.Popen([path], stdin=quiet, stdout=quiet, stderr=quiet) as process:
                process.kill()
            return
        except OSError as error:
            if error.errno == errno.ENOEXEC:
                raise SystemExit(1) from error


def _programs() -> Iterator[str]:
    """Yield the image's compiled programs: its shell, those on PATH, and then any others."""
    if _is_compiled_program("/bin/sh"):
        yield "/bin/sh"
    for top in (*os.get_exec_path(), "/"):
        for parent, folders, files in os.walk(top):
            folders[:] = [name for name in folders if os.path.join(parent, name) not in SKIPPED_FOLDERS]
            paths = [os.path.join(parent, name) for name in sorted(files)]
            yield from filter(_is_compiled_program, paths)


def _is_compiled_program(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK | os.X_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(ELF_MAGIC)) == ELF_MAGIC
