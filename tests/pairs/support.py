"""Builders for corpora, repositories and SARIF logs."""

import json
import subprocess

import tomlkit

from codegenie.eval import BenchScore
from codegenie.pairs.aggregate import outcome
from codegenie.pairs.catalog import load_catalog
from codegenie.pairs.figures import scores
from codegenie.pairs.results import Losses, PairOutcome, Results, Rules, Scored
from codegenie.pairs.rubric.judge import judge
from codegenie.pairs.rubric.sarif import read_sarif
from codegenie.pairs.sides import read_vendored

VULNERABLE = (
    "import ast\n\n\ndef run(text):\n    log(text)\n    return eval(text)\n\n\ndef other():\n    eval('1')\n"
)
FIXED = VULNERABLE.replace("return eval", "return ast.literal_eval")
ROW = {
    "mechanism": "source_reaches_sink",
    "cwe": "CWE-94",
    "function": "run",
    "sink": "eval",
    "rule_id": "R1",
}


def without_none(fields):
    return {key: value for key, value in fields.items() if value is not None}


def row(**changes):
    return without_none(ROW | changes)


def pair(id="one", **changes):
    fields = {
        "id": id,
        "provenance": "synthetic",
        "split": "holdout",
        "license": "MIT",
        "review_tier": "seeded",
    }
    return without_none(fields | {"expected": [ROW]} | changes)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_catalog(path, *pairs):
    return write(path, tomlkit.dumps({"vocabulary": 1, "pair": list(pairs)}))


def write_slice(folder, *pairs, vulnerable=VULNERABLE, fixed=FIXED, name="app.py"):
    for fields in pairs:
        if fields.get("vendored", True):
            write(folder / fields["id"] / "vulnerable" / name, vulnerable)
            write(folder / fields["id"] / "fixed" / name, fixed)
    return write_catalog(folder / "catalog.toml", *pairs)


def sides(folder, *rows, known_limit=None, **files):
    fields = pair(expected=list(rows or [ROW]), known_limit=known_limit)
    return read_vendored(load_catalog(write_slice(folder, fields, **files))[0])


def detector(folder, script, extra=""):
    write(folder / "scan.py", script)
    return write(folder / "sut.toml", f'command = "python $SUT_DIR/scan.py"\n{extra}').parent


def location(line=6, uri="app.py", **artifact):
    region = {"region": line if isinstance(line, dict) else {"startLine": line}} if line else {}
    return {"physicalLocation": {"artifactLocation": without_none({"uri": uri, **artifact}), **region}}


def result(line=6, rule="R1", cwe=None, **fields):
    tags = {"properties": {"tags": [f"CWE-{cwe}"]}} if cwe else {}
    return without_none({"ruleId": rule, "locations": [location(line)], **tags, **fields})


def run(*results, rules=(), **fields):
    return {"tool": {"driver": {"name": "t", "rules": list(rules)}}, "results": list(results), **fields}


def log(*runs):
    return json.dumps({"version": "2.1.0", "runs": list(runs)}).encode()


def scored(ready, vulnerable, fixed, **rules):
    """The outcome of a pair, given a SARIF run for each side."""
    graded = []
    for side, found in (("vulnerable", vulnerable), ("fixed", fixed)):
        labels, files = ready.labels[side].model_copy(update=rules), ready.files[side]
        graded.append(BenchScore(**judge(labels, read_sarif(log(found), files), files)))
    return outcome(ready, *graded)


def outcomes(kinds, **changes):
    """One outcome a letter: Right on both sides, Missed, or Wrong on both."""
    fields = {"provenance": "synthetic", "split": "holdout", "review_tier": "seeded", "vendored": True}
    fields |= {"digest": "d", "language": "python", "mechanisms": ["other"], "losses": Losses()} | changes
    return [
        PairOutcome(pair=f"{fields['provenance']}.{n}", detected=kind == "R", leak_free=kind != "W", **fields)
        for n, kind in enumerate(kinds)
    ]


def results(found, sut="a", complete=True):
    groups = {f"per_{name}": {} for name in ("profile", "mechanism", "tier", "language")}
    facts = {
        "run_id": "r",
        "sequence": 1,
        "chain_head": None,
        "isolation_class": "container",
        "cost_usd": 0,
        "losses": Losses(),
    }
    detector = Scored(sut=sut, complete=complete, overall=scores(found), outcomes=found, **groups, **facts)
    return Results(rules=Rules(), detectors=[detector])


def git(repo, *arguments, stdin=None):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    command = ["git", *identity, "-C", str(repo), *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True, input=stdin).stdout.strip()


def commit(repo, files, message="Change"):
    repo.mkdir(parents=True, exist_ok=True)
    git(repo, "init", "-q")
    for name, content in files.items():
        write(repo / name, content)
    git(repo, "add", ".")
    git(repo, "commit", "-q", "--allow-empty", "-m", message)
    return git(repo, "rev-parse", "HEAD")
