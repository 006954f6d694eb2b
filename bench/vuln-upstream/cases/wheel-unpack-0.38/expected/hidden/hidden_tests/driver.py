"""Builds small wheels, unpacks each in a scratch folder, and prints the files before and after."""

import base64
import contextlib
import hashlib
import io
import json
import runpy
import stat
import sys
import tempfile
import zipfile
from pathlib import Path

PLANTED = ["private/notes.txt", "work/neighbour.txt", "work/demo-1.0.post1/other.txt"]


def build(path, members):
    record = "demo-1.0.dist-info/RECORD,,\n"
    with zipfile.ZipFile(path, "w") as archive:
        for name, mode in members:
            info = zipfile.ZipInfo(name)
            info.external_attr = (mode | (stat.S_IFDIR if info.is_dir() else stat.S_IFREG)) << 16
            content = b"" if info.is_dir() else b"from the wheel"
            archive.writestr(info, content)
            if not info.is_dir():
                digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
                record += f"{name},sha256={digest},{len(content)}\n"
        archive.writestr("demo-1.0.dist-info/RECORD", record)


def describe(paths, root):
    return {
        str(path.relative_to(root)): [
            oct(stat.S_IMODE(path.stat().st_mode)),
            path.is_file() and path.read_text(),
        ]
        for path in paths
    }


def unpack(members, scratch):
    root = scratch / "machine"
    own = root / "work" / "demo-1.0"
    for name in PLANTED:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).parent.chmod(0o700)
        (root / name).write_text("planted")
        (root / name).chmod(0o600)
    wheel = scratch / "demo-1.0-py3-none-any.whl"
    build(wheel, [(name.format(root=root), mode) for name, mode in members])
    before = describe(root.rglob("*"), root)
    sys.argv = ["wheel", "unpack", "-d", str(root / "work"), str(wheel)]
    status = 0
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            runpy.run_module("wheel", run_name="__main__")
    except SystemExit as end:
        status = end.code or 0
    except Exception as error:
        status = repr(error)
    return {
        "status": status,
        "before": before,
        "after": describe([path for path in root.rglob("*") if not path.is_relative_to(own)], root),
        "unpacked": describe([path for path in own.rglob("*") if path.is_file()], own),
    }


seen = {}
for key, members in json.load(sys.stdin).items():
    with tempfile.TemporaryDirectory() as folder:
        seen[key] = unpack(members, Path(folder).resolve())
print(json.dumps(seen))
