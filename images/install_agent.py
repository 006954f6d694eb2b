"""Install an agent's wheels in one folder, with a Python and a git that need nothing from the image."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from carry_python import carry

# Wheels may count on these libraries without bringing them.
SYSTEM_LIBRARY = re.compile(r"=> (/(?:usr/)?lib\S+) \(0x")


def install(wheels: Path, layer: Path) -> None:
    """Fill `layer` with python/, the installed wheels in packages/, and the commands in bin/."""
    carried = layer / "python"
    packages = layer / "packages"
    carry(carried)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--no-cache-dir"]
    pip += ["--root-user-action=ignore", "--disable-pip-version-check", "--target", str(packages)]
    subprocess.run([*pip, *sorted(wheels.glob("*.whl"))], check=True)
    for extension in packages.rglob("*.so*"):
        _carry_libraries(extension, carried)
    _write_command(layer / "bin/python", carried)
    git = shutil.which("git")
    if git:
        shutil.copy(git, carried / "bin/git")
        _carry_libraries(Path(git), carried)
        _write_command(layer / "bin/git", carried)


def _carry_libraries(binary: Path, carried: Path) -> None:
    listing = subprocess.run([carried / "lib/ld.so", "--list", binary], capture_output=True, text=True).stdout
    for library in SYSTEM_LIBRARY.findall(listing):
        if not (carried / "lib" / Path(library).name).exists():
            shutil.copy(library, carried / "lib")


def _write_command(script: Path, carried: Path) -> None:
    """Write a script that starts the carried program of the same name, on the carried libraries."""
    loader = f"{carried}/lib/ld.so --library-path {carried}/lib"
    script.parent.mkdir(exist_ok=True)
    script.write_text(f'#!/bin/sh\nexec {loader} {carried}/bin/{script.name} "$@"\n')
    script.chmod(0o755)


if __name__ == "__main__":
    install(Path(sys.argv[1]), Path(sys.argv[2]))
