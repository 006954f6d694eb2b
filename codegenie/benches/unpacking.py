"""Writing a packed case's files and keys into its own folder, where a person can edit them."""

import re
from pathlib import Path

from codegenie.benches import packs, signing
from codegenie.benches.cases import Case, load_case
from codegenie.benches.toml_text import as_toml
from codegenie.benches.writer import write_files
from codegenie.core.errors import BenchCaseLoadError, CodegenieError
from codegenie.core.files import read_text, read_toml, replacing
from codegenie.core.tree import overlay, scan

_PACKED_LINE = re.compile(r"""(?m)^[ \t]*["']?packed["']?[ \t]*=.*\n?""")


def unpack(bench: Path, case: Case) -> None:
    """Make a signed case hold all of itself. What its folder has already stays, and so does its evidence."""
    if case.spec.input_from:
        raise CodegenieError(
            f"{case.folder} points at source releases, whose code stays out of the bench.",
            "`codegenie case review` shows its tests and its fix. To change a file, put it in input/.",
        )
    if case.spec.packed is None:
        return
    path = case.folder / "case.toml"
    packed = packs.read_packed(case.folder.parent, case.spec.packed, path)
    own_files = scan(case.folder, BenchCaseLoadError)
    whole = overlay(packed.files, own_files)
    write_files(case.folder, {name: entry for name, entry in whole.items() if name not in own_files})

    own_keys = read_toml(path, BenchCaseLoadError)
    lacking = {key: value for key, value in packed.keys.items() if key not in own_keys}
    checks = {"checks": lacking.pop("checks")} if "checks" in lacking else {}
    plain_keys = as_toml(lacking).decode()
    text = _PACKED_LINE.sub(lambda _: plain_keys, read_text(path, BenchCaseLoadError), count=1)
    with replacing(path, 0o666) as file:
        file.write(text.encode() + b"\n" + as_toml(checks))
    signing.sign_case(bench, load_case(case.folder))
