import json

import pytest

# Filling the usual stack takes many seconds, so the application's own process gets a short one.
DIGEST_ON_A_SHORT_STACK = """
import json, sys
from querydigest.digest import digest

sys.setrecursionlimit(100)
result = digest(sys.stdin.readlines())
groups = [[group.shape, group.calls, group.total_ms] for group in result.groups]
print(json.dumps({"groups": groups, "unparsed": result.unparsed}))
"""
DEPTH = 250
DEEP_STATEMENTS = {
    "square-brackets": "[" * DEPTH + "]" * DEPTH,
    "parentheses": "SELECT " + "(" * DEPTH + "1" + ")" * DEPTH,
    "calls": "SELECT " + "f(" * DEPTH + "1" + ")" * DEPTH,
    "closing-brackets-in-strings": "SELECT " + "(')', " * DEPTH + "1" + ")" * DEPTH,
    "second-statement": "DELETE FROM t; SELECT " + "(" * DEPTH + "1" + ")" * DEPTH,
    "case-expressions": "SELECT " + "CASE WHEN a THEN " * DEPTH + "1" + " END" * DEPTH,
    "operators": "SELECT a" + " + a" * DEPTH,
}


@pytest.mark.parametrize("deep", DEEP_STATEMENTS.values(), ids=DEEP_STATEMENTS)
def test_deep_nesting_does_not_abort_the_digest(run_python, deep):
    entries = [(3, "SELECT ((1))"), (1, deep), (4, "SELECT ((2))"), (1, deep), (5, "UPDATE t SET a = 1")]
    lines = [json.dumps({"ms": ms, "sql": sql}) for ms, sql in entries]

    result = json.loads(run_python("-c", DIGEST_ON_A_SHORT_STACK, lines=lines))

    assert result["groups"][:2] == [["SELECT ( ( ? ) )", 2, 7], ["UPDATE t SET a = ?", 1, 5]]
    # A deep statement may be analysed or not, but it must be counted.
    analysed = sum(calls for _, calls, _ in result["groups"][2:])
    assert analysed + result["unparsed"] == 2
