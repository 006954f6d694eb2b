"""Cases that keep their files in packs."""

import io
import lzma
import random
import tarfile
from dataclasses import replace
from datetime import date

import pytest

from codegenie.benches import packs
from codegenie.benches.bench import load_bench
from codegenie.benches.drafts import BenchDraft, CaseDraft, tree_of
from codegenie.benches.writer import add_cases, write_bench
from codegenie.core.case import CommandCheck
from codegenie.core.errors import BenchCaseLoadError, CodegenieError
from codegenie.eval.digests import compute_case_dir_digest
from codegenie.runner.sources import grading_sources, task_sources
from tests.support import write

FILES = {"input/run": "#!/bin/sh\n", "input/dir/ü.txt": "a\r\n", "expected/solution/done": ""}
PIN = f"lib==1 --hash=sha256:{'0' * 64}"
CHECK = CommandCheck(name="done", kind="command", command="test -e done")
DRAFT = CaseDraft(
    case_id="one", instruction="Do it.", files=tree_of(FILES), wheels=[PIN], checks=[CHECK], is_packed=True
)


@pytest.fixture
def bench(tmp_path):
    folder = write_bench(tmp_path / "bench", BenchDraft(name="packed", readme="Packed."), None)
    add_cases(folder, [DRAFT])
    return folder


def sources(bench):
    (case,) = load_bench(bench).cases
    return task_sources(case, str), grading_sources(case, str)


def test_a_packed_case_loads_as_it_was_drafted(bench):
    (case,) = load_bench(bench).cases
    assert [path.name for path in case.folder.iterdir()] == ["case.toml"]
    assert {path: entry.read() for path, entry in case.input.items()} == {
        "run": b"#!/bin/sh\n",
        "dir/ü.txt": b"a\r\n",
    }
    assert case.input["run"].executable and (case.spec.wheels, case.spec.checks) == ((PIN,), (CHECK,))
    assert compute_case_dir_digest(case.folder) == case.digest


def test_the_folder_is_laid_over_the_pack_and_unpacking_changes_no_evidence(cli, bench):
    write(bench / "cases/one", {"input/run": "mine", "expected/wrong/lazy/done": ""})
    assert cli("sign").code == 0
    before = sources(bench)
    assert cli("case", "unpack", "one").code == 0
    for pack in bench.glob("cases/*.pack"):
        pack.unlink()
    assert sources(bench) == before
    assert (bench / "cases/one/input/run").read_text() == "mine"


def test_a_hundred_revisions_take_little_more_than_one(bench):
    generator = random.Random(0)
    lines = [generator.randbytes(30).hex() for _ in range(2000)]
    for number in range(100):
        lines[number] = "changed"
        files = tree_of({"input/large.py": "\n".join(lines), f"input/small{number}": ""})
        packs.add_packed(bench / "cases", packs.Packed(files, {}))
    packs.merge_loose_packs(bench / "cases")
    (pack,) = bench.glob("cases/*.pack")
    assert pack.stat().st_size < len("\n".join(lines))
    assert load_bench(bench).cases[0].input["dir/ü.txt"].read() == b"a\r\n"


def archive_of(header):
    return lzma.compress(header.tobuf() + bytes(10240))


def link():
    header = tarfile.TarInfo("link")
    header.type = tarfile.SYMTYPE
    return header


def huge():
    header = tarfile.TarInfo("huge")
    header.size = 2**32
    return header


def with_another_content(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        assert "input/run" in archive.getnames()
    return lzma.compress(lzma.decompress(content).replace(b"#!/bin/sh", b"#!/bin/rm"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (None, "needs files that no pack"),
        (with_another_content, "needs files that no pack"),
        (lambda content: content[:100], "is damaged, or is no pack"),
        (lambda content: b"version https://git-lfs", "is damaged, or is no pack"),
        (lambda content: archive_of(link()), "something other than plain files"),
        (lambda content: archive_of(huge()), "past the limits"),
    ],
)
def test_a_missing_or_altered_pack_is_named(bench, damage, message):
    (pack,) = bench.glob("cases/*.pack")
    content = pack.read_bytes()
    pack.unlink()
    if damage:
        pack.with_name("other.pack").write_bytes(damage(content))
    with pytest.raises(BenchCaseLoadError, match=message):
        load_bench(bench)


@pytest.mark.parametrize("paths", [["input/../../x"], ["/etc/x"], ["case.toml"], ["input/a", "input/a/b"]])
def test_a_manifest_holds_only_what_a_folder_could(bench, paths):
    with pytest.raises(BenchCaseLoadError, match="packs a file at"):
        add_cases(bench, [replace(DRAFT, case_id="two", files=tree_of(dict.fromkeys(paths, "")))])


def test_cases_are_chosen_by_the_day_of_their_commits(bench):
    days = {"old": date(2024, 12, 31), "new": date(2025, 1, 1)}
    add_cases(bench, [replace(DRAFT, case_id=name, committed_at=day) for name, day in days.items()])
    loaded = load_bench(bench)
    assert [case.id for case in loaded.select(["since:2025-01-01"])] == ["new"]
    assert [case.id for case in loaded.select(["before:2025-01-01,one"])] == ["old", "one"]
    with pytest.raises(CodegenieError, match="since:YYYY-MM-DD"):
        loaded.select(["since:January"])
