"""Records built directly, with whatever cases and artifacts a test needs."""

import json
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from statistics import mean

from codegenie.core.record import ErroredAttempt, GradedAttempt
from codegenie.core.score import BenchScore, FailureMode, reserved
from codegenie.evidence.chain import Chain
from tests.support import REPO

FIXTURE = REPO / "tests/fixtures/chain-v1"
HOSTILE = (
    "</pre><script>alert(1)</script><img src=x onerror=a()>\"'&amp;]]>"
    "\x00\x07\x1b[2J\x9b\r\u202e\uffff[bold red]x[/] | `t` **b** [l](//x.test) www.x.test"
)
CONTROLS = set("\x00\x07\x1b\x9b\r\u202e\uffff")


@cache
def template():
    chain = Chain(FIXTURE)
    return chain.open(chain.find())


def case(case_id, *outcomes, reason="it failed", modes=(), **fields):
    """Each outcome is a score (1 passes), "error" or "cancelled". `modes` are (code, severity, detail)."""
    failures = tuple(FailureMode(code=c, severity=s, detail=d) for c, s, d in modes)
    attempts = []
    for repeat, outcome in enumerate(outcomes, 1):
        where = {"repeat": repeat, "folder": case_id if len(outcomes) == 1 else f"{case_id}/{repeat}"}
        if outcome == "error":
            attempts.append(ErroredAttempt(**where, reason=reason))
        elif outcome == "cancelled":
            attempts.append(GradedAttempt(**where, score=reserved("sut.cancelled", "cost cap")))
        else:
            score = BenchScore(passed=outcome == 1, score=outcome, failure_modes=failures)
            attempts.append(GradedAttempt(**where, score=score, reason=None if outcome == 1 else reason))
    passed = all(outcome == 1 for outcome in outcomes)
    score = mean(0.0 if isinstance(outcome, str) else float(outcome) for outcome in outcomes)
    own = {"case_id": case_id, "passed": passed, "score": score, "attempts": tuple(attempts)}
    own |= {"reason": None if passed else reason, "failure_modes": failures}
    return template().per_case[0].model_copy(update=own | fields)


def scored(*scores):
    return [case(f"c{number}", score) for number, score in enumerate(scores)]


def record(cases, **fields):
    complete = all(attempt.kind == "graded" for one in cases for attempt in one.attempts)
    own = {"per_case": tuple(cases), "bench_case_count": len(cases), "repeats": len(cases[0].attempts)}
    own |= {"mean_score": mean(c.score for c in cases), "passed_count": sum(c.passed for c in cases)}
    own |= {"complete": complete, "incomplete_reason": None if complete else "the engine went away"}
    return template().model_copy(update=own | {"artifacts": {}} | fields)


def chained(root, cases, files=None, **fields):
    """Append a record to the default chain under `root`. Returns the chain and the record."""
    chain = Chain(Path(root, ".codegenie/eval/runs"))
    artifacts = {name: chain.store.keep([text.encode()]).digest for name, text in (files or {}).items()}
    return chain, chain.append(record(cases, artifacts=artifacts, format_version=2, **fields))


def files_full_of(text, folder="c0"):
    """Every artifact that a report reads, with `text` wherever a SUT or a rubric has a say."""
    check = {"passed": False, "reason": text, "stdout": text, "stderr": text, "tests": {text: "failed"}}
    talk = json.dumps({"turns": [{"role": "assistant", "text": text}]})
    files = dict.fromkeys(["sut.stdout.log", "sut.stderr.log", "rubric.log"], text)
    files |= dict.fromkeys(["sut.conversation.jsonl", "rubric.conversation.jsonl"], talk)
    files |= {"changes.diff": f"diff --git a/x b/x\n@@ -0,0 +1 @@\n+{text}\n"}
    files |= {"checks.json": json.dumps({"tests": check})}
    return {f"{folder}/{name}": content for name, content in files.items()}


def hostile_run(root):
    cases = [
        case("c0", 0, reason=HOSTILE, modes=[(HOSTILE, "block", HOSTILE)]),
        case("c1", "error", reason=HOSTILE),
    ]
    sut = template().sut.model_copy(update={"name": HOSTILE, "reference": HOSTILE})
    return chained(root, cases, files_full_of(HOSTILE), sut=sut, incomplete_reason=HOSTILE)


class Page(HTMLParser):
    """The tags of some HTML, each with its attributes, and its text."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]
