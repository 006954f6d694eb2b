import json

import pytest

from codegenie.benches import predictions
from codegenie.benches.bench import load_bench, read_bench
from codegenie.benches.patches import patches_sut
from codegenie.benches.patching import exact
from codegenie.benches.patching.model import BadPatch
from codegenie.benches.patching.patcher import Applied, Patcher
from codegenie.core.tree import Entry
from codegenie.eval.errors import CodegenieError
from tests.authoring.repos import Link, Repo

FIX = "--- a/app.txt\n+++ b/app.txt\n@@ -1 +1 @@\n-bad\n+good\n"
DEEP = "a/" * 5000 + "x"
ROW = {"instance_id": "c1", "model_patch": FIX, "model_name_or_path": "agent", "cost": 1}


def adding(path):
    return f"--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+x\n"


@pytest.fixture
def patcher(tmp_path):
    (tmp_path / "scratch").mkdir()
    return Patcher(tmp_path / "scratch")


@pytest.fixture
def load(toy, tmp_path):
    bench = load_bench(toy.case().sign().folder)

    def call(text):
        (tmp_path / "preds.jsonl").write_bytes(text.encode())
        return patches_sut(bench, tmp_path / "preds.jsonl")

    return call


def test_all_that_git_diff_can_say(patcher, tmp_path):
    lines = b"".join(b"line %d\n" % n for n in range(40))
    before = {
        "old name": lines,
        "gone": b"x\n",
        "bin": bytes(range(256)),
        "dos": b"a\r\nb\r\n",
        "run": b"r\n",
    }
    before |= {"tail": b"a", "dä\t": b"caf\xe9\n", "flip": b"f\n", "dir/x": b"dx\n", "same": b"s\n"}
    before |= {".gitattributes": b"same text\n"}
    after = {
        "old name": None,
        "sub/new name": lines + b"more\n",
        "gone": None,
        "bin": bytes(300),
        "empty": b"",
    }
    after |= {"dos": b"a\r\nc\r\n", "tail": b"b", "dä\t": b"th\xe9 \n", "flip": None, "flip/in": b"1\n"}
    repo = Repo(tmp_path / "repo").commit(before)
    (repo.folder / "run").chmod(0o755)
    repo.stage({"dir": None}).stage(after | {"dir": b"now a file\n", "link": Link("same")})
    patch = repo.git("diff", "--cached", "--binary", "-M")
    assert b"rename from" in patch
    delta = patcher.apply(patch, {path: Entry.of(content) for path, content in before.items()}).delta
    wanted = after | {"dir": b"now a file\n", "dir/x": None, "link": b"same", "run": b"r\n"}
    assert {path: entry and entry.read() for path, entry in delta.items()} == wanted
    assert (delta["run"].executable, delta["tail"].executable, delta["link"].kind) == (True, False, "link")


@pytest.mark.parametrize(
    "patch",
    [
        FIX.rstrip(),
        FIX.replace("-1 +1", "-9 +9"),
        f"Here it is:\n```diff\n{FIX}```\n",
        FIX.replace(" a/", " ").replace(" b/", " "),
    ],
)
def test_patches_as_agents_write_them(patcher, patch):
    tree = {"app.txt": Entry.of(b"bad\n").with_executable(True)}
    assert patcher.apply(patch.encode(), tree) == Applied(
        {"app.txt": Entry.of(b"good\n").with_executable(True)}
    )


@pytest.mark.parametrize(
    ("patch", "reason"),
    [
        ("I could not fix it.", "does not apply"),
        (FIX.replace("-bad", "-other"), "does not apply"),
        (FIX + FIX.replace("app.txt", "absent.txt"), "absent.txt"),
        (adding("b/app.txt"), "already exists"),
        (adding("b/app.txt/below"), "does not apply"),
        (adding("b/dir"), "does not apply"),
        (adding("b/.git/hooks/x"), "invalid path"),
        (adding("b/../escaped"), "outside the workspace: ../escaped"),
        (adding("SCRATCH/escaped"), "outside the workspace"),
        ("diff --git a/../x b/y\nrename from ../x\nrename to y\n", "outside the workspace"),
        (
            "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+..\n"
            "\\ No newline at end of file\n" + adding("b/l/escaped"),
            "beyond a symbolic link",
        ),
        (
            "diff --git a/m b/m\nnew file mode 160000\n--- /dev/null\n+++ b/m\n@@ -0,0 +1 @@\n"
            f"+Subproject commit {'1' * 40}\n",
            "submodule",
        ),
        pytest.param(adding(f"b/{DEEP}"), "nested too deep", id="deep"),
        pytest.param(adding('"b/' + DEEP.replace("/", r"\057") + '"'), "nested too deep", id="deep-octal"),
        pytest.param(
            f"diff --git a/app.txt b/y\nrename from app.txt\nrename to {DEEP}\n", "too deep", id="deep-rename"
        ),
        ("GIT binary patch\nliteral 99999999999\n", "more than 256 MiB"),
    ],
)
def test_a_bad_patch_changes_nothing(patcher, tmp_path, patch, reason):
    tree = {"app.txt": Entry.of(b"bad\n"), "dir/x": Entry.of(b"")}
    with pytest.raises(BadPatch, match=reason):
        patcher.apply(patch.replace("SCRATCH", str(tmp_path)).encode(), tree)
    assert not list(tmp_path.rglob("escaped"))
    assert list(patcher.apply(FIX.encode(), tree).delta) == ["app.txt"]


def test_a_folder_cannot_become_a_file_while_it_holds_one(patcher):
    tree = dict.fromkeys(["dir/a", "dir/b", "dir.txt"], Entry.of(b"x\n"))
    deleting = "--- a/dir/{}\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n".format
    with pytest.raises(BadPatch, match="does not apply"):
        patcher.apply((deleting("a") + adding("b/dir")).encode(), tree)
    assert len(patcher.apply((deleting("a") + deleting("b") + adding("b/dir")).encode(), tree).delta) == 3


def test_a_bench_with_no_readable_case_is_an_error(toy, tmp_path):
    (tmp_path / "preds.jsonl").write_text(json.dumps(ROW))
    with pytest.raises(CodegenieError, match="no readable case"):
        patches_sut(read_bench(toy.folder), tmp_path / "preds.jsonl")


def test_slashes_in_a_files_content_are_no_path(patcher):
    line = "-- " + "/" * 5000
    patch = f"diff --git a/q b/q\n--- a/q\n+++ b/q\n@@ -1 +1 @@\n-{line}\n+short\n"
    assert patcher.apply(patch.encode(), {"q": Entry.of(f"{line}\n".encode())}) == Applied(
        {"q": Entry.of(b"short\n")}
    )


def test_limits(load, monkeypatch):
    monkeypatch.setattr(exact, "MAX_RESULT_BYTES", 4)
    assert "writes more than" in load(json.dumps(ROW)).prepared["c1"].problem
    monkeypatch.setattr(predictions, "MAX_FILE_BYTES", 10)
    with pytest.raises(CodegenieError, match="larger than"):
        load(json.dumps(ROW))


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff\r\n{json.dumps(ROW)}\r\n\r\n",
        json.dumps([ROW], indent=2),
        json.dumps({"c1": ROW}, indent=2),
        json.dumps({"c1": {"model_patch": FIX, "model_name_or_path": "agent"}}),
    ],
)
def test_every_form_of_the_file_is_the_same_sut(load, text):
    sut = load(text)
    assert (sut.ref.name, sut.prepared["c1"].delta) == ("agent", {"app.txt": Entry.of(b"good\n")})
    assert sut == load(json.dumps(ROW))
    assert sut.files != load(json.dumps(ROW | {"model_patch": ""})).files


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "holds no prediction"),
        (f"{json.dumps(ROW)}\n{{oops", "line 2 is not JSON"),
        (f"{json.dumps(ROW)}\n\n{json.dumps(ROW)}", "line 3 is a second prediction for 'c1'"),
        ('{"c1": {"model_patch": ""}, "c1": {"model_patch": ""}}', "'c1' appears twice"),
        ('{"instance_id": "c1", "patch": ""}', "'model_patch' is missing"),
        ('{"instance_id": "c1", "model_patch": 3}', "model_patch is not a string"),
        ('{"instance_id": "C1", "model_patch": ""}', r"No instance_id .* \(did you mean 'c1'\?\)"),
        ("[1]", "item 1 is not a JSON object"),
        ("[" * 200_000, "line 1"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_an_error(load, text, message):
    with pytest.raises(CodegenieError, match=message):
        load(text)


def test_a_run_grades_every_case_and_records_that_no_sut_ran(toy, cli, tmp_path):
    patches = {"fixed": FIX, "empty": "", "null": None, "stale": FIX.replace("-bad", "-x"), "odd": "\ud800"}
    for case_id in [*patches, "missing"]:
        toy.case(case_id)
    toy.sign()
    rows = [ROW | {"instance_id": key, "model_patch": patch} for key, patch in (patches | {"x": FIX}).items()]
    (tmp_path / "preds.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = cli("run", "--sut-patches", "preds.jsonl", "--isolation", "subprocess")
    assert result.code == 0 and result.aggregate["complete"]
    assert result.aggregate["sut"]["kind"] == "patches"
    assert result.aggregate["mean_score"] == pytest.approx(1 / 6)
    failed = {key for key, case in result.cases.items() if "sut.exception" in (case["reason"] or "")}
    assert result.cases["fixed"]["passed"] and failed == {"stale", "odd", "missing"}
    assert "no case of this bench: 'x'" in result.stderr and "no prediction for 'missing'" in result.stderr


def test_without_git_the_message_says_so(load, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(CodegenieError, match="Install git"):
        load(json.dumps(ROW))
