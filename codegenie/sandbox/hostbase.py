"""The `local` base image: this machine's Python and a few tools, for engines with no registry."""

import io
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

from codegenie.core.digests import value_digest
from codegenie.core.errors import CodegenieError
from codegenie.core.record import EngineFacts
from codegenie.core.tree import Entry
from codegenie.sandbox.recipes import Given, tag_for

_SYSTEM_PATH = "/usr/bin:/bin"
_TOOLS = """
    sh bash [ arch base64 basename cat chgrp chmod chown cksum comm cp csplit cut date dd df dir dirname du
    echo env expand expr factor false fmt fold groups head id install join link ln ls md5sum mkdir mkfifo
    mknod mktemp mv nice nl nohup nproc numfmt od paste printenv printf pwd readlink realpath rm rmdir seq
    sha1sum sha256sum sha512sum shuf sleep sort split stat sync tac tail tee test timeout touch tr true
    truncate tsort tty uname unexpand uniq unlink wc whoami yes
    awk cmp diff find grep gzip hostname sed setsid tar xargs
"""
# Not linked by anything above, but manylinux wheels and name look-ups count on them.
_EXPECTED_LIBRARIES = """
    libgcc_s.so.1 libstdc++.so.6 libpthread.so.0 libdl.so.2 librt.so.1 libutil.so.1 libresolv.so.2
    libnss_files.so.2 libnss_dns.so.2
"""
_UNUSED = re.compile(
    r"/(site-packages|dist-packages|test|idlelib|tkinter|turtledemo|config-[^/]*|EXTERNALLY-MANAGED"
    r"|sitecustomize[^/]*|_tkinter[^/]*|[^/]*\.opt-\d\.pyc)$"
)
_ETC = {
    "passwd": "root:x:0:0:root:/root:/bin/sh\n",
    "group": "root:x:0:\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
}


def suits(engine: EngineFacts) -> bool:
    """Whether this machine's programs run on that engine."""
    return sys.platform == "linux" and platform.machine() == engine.architecture


def describe(engine: EngineFacts) -> Given:
    """Name the base without assembling it."""
    if not suits(engine):
        raise CodegenieError(
            f"The local base image needs a Linux {engine.architecture} host, like the engine.",
            "Set CODEGENIE_BASE_IMAGE to an image with Python 3.11 or later, or unset it.",
        )
    digest = value_digest([sys.version, platform.machine(), platform.libc_ver(), Entry.at(__file__).digest])
    return Given(tag_for("base", digest), digest, from_host=True)


def assemble(tar: tarfile.TarFile) -> None:
    """Write the root file system."""
    root = _Root(tar)
    for name in ("bin", "lib", "lib64", "usr/lib64"):
        root.link(name, "/usr/bin" if name == "bin" else "/usr/lib")
    for name, text in _ETC.items():
        root.write(f"etc/{name}", text.encode())
    root.folder("tmp", 0o1777)
    tools = {name: found for name in _TOOLS.split() if (found := shutil.which(name, path=_SYSTEM_PATH))}
    for name, found in tools.items():
        root.copy(Path(found), f"usr/bin/{name}")
    for extra in ("usr/lib/locale/C.utf8", "usr/share/zoneinfo/UTC", "etc/os-release"):
        root.copy(Path("/", extra), extra)
    _add_libraries(root, [*tools.values(), *_add_python(root)])


def _add_python(root: "_Root") -> list[str]:
    """Add the interpreter and its standard library. Returns the binaries among them."""
    prefix, version = Path(sys.base_prefix), sysconfig.get_python_version()
    home = "usr" if prefix == Path("/usr") else "usr/local"  # a distribution's Python expects to stay put
    python, stdlib = prefix / f"bin/python{version}", Path(sysconfig.get_path("stdlib"))
    root.copy(python, f"{home}/bin/python{version}")
    root.copy(stdlib, f"{home}/lib/{stdlib.name}")
    for alias in ("python", "python3"):
        root.link(f"usr/local/bin/{alias}", f"/{home}/bin/python{version}")
    return [
        str(python),
        *(str(path) for path in stdlib.glob("lib-dynload/*.so") if "tkinter" not in path.name),
    ]


def _add_libraries(root: "_Root", binaries: list[str]) -> None:
    listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True, errors="replace").stdout
    libraries = {Path(found).name: Path(found) for found in re.findall(r"(/\S+) \(0x", listing)}
    system = next(path.parent for name, path in libraries.items() if name.startswith("libc."))
    for name, path in ({name: system / name for name in _EXPECTED_LIBRARIES.split()} | libraries).items():
        root.copy(path, f"usr/lib/{name}")
        if name.startswith("libpython"):  # some builds look for it beside themselves only
            root.link(f"usr/local/lib/{name}", f"/usr/lib/{name}")
    if multiarch := sysconfig.get_config_var("MULTIARCH"):  # the first place where Debian's loader looks
        root.link(f"usr/lib/{multiarch}", ".")


class _Root:
    """A tar in which everything belongs to root, and anyone can read it."""

    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar = tar

    def copy(self, source: Path, name: str) -> None:
        if source.is_dir():
            for child in sorted(source.iterdir()):
                if not _UNUSED.search(str(child)):
                    self.copy(child, f"{name}/{child.name}")
        elif source.is_file():
            # The time is kept, since it is what keeps a compiled module valid.
            self.write(name, source.read_bytes(), os.access(source, os.X_OK), int(source.stat().st_mtime))

    def write(self, name: str, content: bytes, executable: bool = False, mtime: int = 0) -> None:
        info = tarfile.TarInfo(name)
        info.size, info.mode, info.mtime = len(content), 0o755 if executable else 0o644, mtime
        self._tar.addfile(info, io.BytesIO(content))

    def link(self, name: str, target: str) -> None:
        info = tarfile.TarInfo(name)
        info.type, info.linkname = tarfile.SYMTYPE, target
        self._tar.addfile(info)

    def folder(self, name: str, mode: int) -> None:
        info = tarfile.TarInfo(name)
        info.type, info.mode = tarfile.DIRTYPE, mode
        self._tar.addfile(info)
