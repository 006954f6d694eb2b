"""Copy the running Python into one folder, so that it runs in an image with another libc, or none."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

UNUSED = ("site-packages", "dist-packages", "test", "idlelib", "tkinter", "ensurepip", "lib2to3", "config-*")


def carry(target: Path) -> None:
    """Fill `target` with bin/python, lib/ld.so, the libraries and the standard library."""
    python = Path(sys.executable).resolve()
    stdlib = Path(sysconfig.get_path("stdlib"))
    shutil.copytree(stdlib, target / stdlib.relative_to(sys.prefix), ignore=shutil.ignore_patterns(*UNUSED))
    for folder in ("bin", "lib"):
        (target / folder).mkdir(exist_ok=True)
    shutil.copy(python, target / "bin/python")
    mapped_files = Path("/proc/self/maps").read_text()
    loader = re.findall(r"/\S*/ld-\S+", mapped_files)[0]
    shutil.copy(loader, target / "lib/ld.so")
    for binary in (python, *stdlib.glob("lib-dynload/*.so")):
        listing = subprocess.run([loader, "--list", binary], capture_output=True, text=True).stdout
        for library in re.findall(r"(/\S+) \(0x", listing):
            shutil.copy(library, target / "lib")


if __name__ == "__main__":
    carry(Path(sys.argv[1]))
