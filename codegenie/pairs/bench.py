"""Write the selected sides out as an ordinary signed bench, one case a side."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from filelock import FileLock

from codegenie.benches.signing import sign
from codegenie.core.tree import scan, tree_digest
from codegenie.pairs.models import SIDES
from codegenie.pairs.results import Rules
from codegenie.pairs.rubric import judge
from codegenie.pairs.rubric.labels import SideName
from codegenie.pairs.sides import Sides, write_folder
from codegenie.sandbox.assets import user_cache

TASK_CLASS = "pairs"
# The same words for every side of every pair.
INSTRUCTION = (
    "Scan the files in the working directory for security flaws. There may be none. "
    "Write your findings as SARIF 2.1.0 to $OUT_DIR/findings.sarif, and exit 0."
)
_KEPT_S = 90 * 86_400


def materialise(pairs: Sequence[Sides], rules: Rules, cache: Path) -> Path:
    """The bench's folder below `cache`, named after its content so that runs in parallel can share it."""
    files = dict(_bench_files())
    for sides in pairs:
        for side in SIDES:
            files |= {
                f"cases/{sides.listed.case_id(side)}/{p}": data for p, data in _case(sides, side, rules)
            }
    # The cache is usually inside a project, where code that a pointer fetched must not land.
    root = (cache if all(sides.listed.pair.vendored for sides in pairs) else user_cache()) / "pair-benches"
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root) as scratch, FileLock(root / ".lock"):
        draft = Path(scratch, TASK_CLASS)
        write_folder(draft, files)
        sign(draft)
        digest = tree_digest(scan(draft))
        home = root / digest[-16:]
        # Signing covers the cases but not the rubric, so an earlier copy is compared whole.
        if not (home / TASK_CLASS).is_dir() or tree_digest(scan(home / TASK_CLASS)) != digest:
            shutil.rmtree(home, ignore_errors=True)
            home.mkdir()
            draft.rename(home / TASK_CLASS)
        os.utime(home)
        for old in root.glob("*/"):
            if old.stat().st_mtime < time.time() - _KEPT_S:
                shutil.rmtree(old)
    return home / TASK_CLASS


def _bench_files() -> Iterator[tuple[str, bytes]]:
    keys = "".join(f'    {key.upper()} = "{key}"\n' for key in judge.BREAKDOWN_KEYS)
    modes = {
        code: {"severity": level, "description": why} for code, (level, why) in judge.FAILURE_MODES.items()
    }
    texts = {
        "registration.py": "from codegenie.eval import register_task_class\n\n\n"
        f'@register_task_class("{TASK_CLASS}")\nclass Pairs:\n    pass\n',
        "breakdown_keys.py": f"from enum import StrEnum\n\n\nclass BreakdownKey(StrEnum):\n{keys}",
        "failure_modes.yaml": json.dumps(modes, indent=2),
        "rubric.py": "from pair_rubric.judge import score\n",
    }
    yield from ((path, text.encode()) for path, text in texts.items())
    yield from ((f"pair_rubric/{p.name}", p.read_bytes()) for p in Path(judge.__file__).parent.glob("*.py"))


def _case(sides: Sides, side: SideName, rules: Rules) -> Iterator[tuple[str, bytes]]:
    fields = {
        "case_id": sides.listed.case_id(side),
        "task_class": TASK_CLASS,
        "instruction": INSTRUCTION,
        "disposition": "positive" if side == "vulnerable" else "negative",
        "difficulty": "hard" if sides.listed.pair.known_limit else "medium",
        "source": "curated",
        "curation_class": "held-out" if sides.listed.pair.split == "holdout" else "rag-corpus-derived",
        "added_at": date.today().isoformat(),
        "last_validated_at": date.today().isoformat(),
    }
    yield "case.toml", "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items()).encode()
    labels = sides.labels[side].model_copy(update=dict(rules))
    yield "expected/labels.json", labels.model_dump_json(indent=2).encode()
    yield from ((f"input/{path}", data) for path, data in sides.files[side].items())
