import json

import pytest
from querydigest.digest import digest
from querydigest.shapes import Unparsable, shape_of


def log(*entries):
    return [json.dumps({"ms": ms, "sql": sql}) for ms, sql in entries]


def test_comments_case_and_spacing_do_not_split_a_group():
    result = digest(log((1, "select a from t where b = 1;"), (2, "SELECT a /* x */\nFROM t WHERE b=2.5")))
    assert [(group.shape, group.calls) for group in result.groups] == [("SELECT a FROM t WHERE b = ?", 2)]


def test_slowest_shape_comes_first():
    result = digest(log((5, "SELECT 1"), (4, "UPDATE t SET a = 1"), (4, "UPDATE t SET a = 2")))
    assert [(group.verb, group.total_ms) for group in result.groups] == [("UPDATE", 8), ("SELECT", 5)]


def test_ordinary_nesting_is_still_analysed():
    verb, shape = shape_of("SELECT " + "(" * 20 + "tags[1]" + ")" * 20 + " FROM posts")
    assert verb == "SELECT"
    assert shape == "SELECT " + "( " * 20 + "tags [ ? ]" + " )" * 20 + " FROM posts"


def test_empty_statement_is_counted_as_unparsed():
    result = digest([*log((1, ""), (1, "SELECT 1")), "\n"])
    assert (result.unparsed, len(result.groups)) == (1, 1)
    with pytest.raises(Unparsable):
        shape_of("")


def test_long_statement_with_many_brackets_is_still_analysed():
    rows = ", ".join(["(1)"] * 1100)
    shape = "INSERT INTO t VALUES " + " , ".join(["( ? )"] * 1100)
    assert shape_of(f"INSERT INTO t VALUES {rows}") == ("INSERT", shape)


def test_long_value_is_still_analysed():
    text = "lorem ipsum " * 10_000
    assert shape_of(f"UPDATE t SET a = '{text}'") == ("UPDATE", "UPDATE t SET a = ?")


@pytest.mark.parametrize(
    "template", ["SELECT '{}'", "SELECT 'it''s {}'", "SELECT 1 /* {} */", "SELECT 1 -- {}"]
)
def test_brackets_in_strings_and_comments_are_not_nesting(template):
    assert shape_of(template.format("([" * 1100)) == ("SELECT", "SELECT ?")


def test_unbalanced_brackets_are_still_analysed():
    assert shape_of("SELECT (a FROM t") == ("SELECT", "SELECT ( a FROM t")
    assert shape_of("SELECT a) FROM t") == ("SELECT", "SELECT a ) FROM t")


@pytest.mark.parametrize(
    ("sql", "verb"),
    [
        ("/* report */ select 1", "SELECT"),
        ("WITH stale AS (SELECT id FROM t) DELETE FROM t WHERE id IN (SELECT id FROM stale)", "DELETE"),
        ("WITH a AS (SELECT 1), b AS (SELECT 2) SELECT * FROM a, b", "SELECT"),
        ("create or replace view v as select 1", "CREATE OR REPLACE"),
        ("hello there", "UNKNOWN"),
    ],
)
def test_verb_says_what_the_statement_does(sql, verb):
    assert shape_of(sql)[0] == verb


def test_only_literals_are_replaced():
    sql = """select "Größe 1", t2.a from t2 where b in (-1, 2.5e3, 0xFF, 'it''s')"""
    assert shape_of(sql)[1] == 'SELECT "Größe 1" , t2 . a FROM t2 WHERE b IN ( ? , ? , ? , ? )'


def test_first_statement_of_several_gives_the_shape():
    assert shape_of("DELETE FROM t WHERE a = ';'; SELECT 1") == ("DELETE", "DELETE FROM t WHERE a = ?")


def test_command_prints_the_digest(run_python):
    lines = log((1.5, "SELECT 1"), (1, ""), (2, "SELECT 2"))
    printed = run_python("-m", "querydigest", lines=lines)
    assert printed.splitlines() == ["       3.5 ms      2 x  SELECT ?", "1 not parsed"]


def test_recursion_limit_is_not_raised(run_python):
    # Parsing takes cubic time in the depth, and only this limit ends it.
    script = """
import sys
print(sys.getrecursionlimit())
from querydigest.digest import digest
digest(sys.stdin.readlines())
print(sys.getrecursionlimit())
"""
    before, after = run_python("-c", script, lines=log((1, "SELECT ((1))"))).split()
    assert int(after) <= int(before)
