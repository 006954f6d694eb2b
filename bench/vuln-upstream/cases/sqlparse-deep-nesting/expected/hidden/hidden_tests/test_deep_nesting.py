"""A deeply nested statement may be handled in full or refused with SQLParseError."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import sqlparse


def nested(opening, closing, depth):
    return "select " + opening * depth + "1" + closing * depth


CALLS = {
    "brackets": ("parse", nested("[", "]", 110), {}),
    "parentheses": ("parse", nested("(", ")", 110), {}),
    "cases": ("parse", nested("case ", " end", 110), {}),
    "calls": ("parse", nested("f(", ")", 55), {}),
    "sums": ("parse", "select " + "1+" * 110 + "1", {}),
    "later statement of a stream": ("parsestream", "select 1; " + nested("(", ")", 110), {}),
    "format of very deep parentheses": ("format", nested("(", ")", 110), {"strip_comments": True}),
    # These are shallow enough to be parsed, but perhaps not to be laid out.
    "reindent of parentheses": ("format", nested("(", ")", 45), {"reindent": True}),
    "reindent of calls": ("format", nested("f(", ")", 20), {"reindent": True}),
    "reindent of subqueries": ("format", nested("(select ", ")", 36), {"reindent": True}),
    "alignment of subqueries": ("format", nested("(select ", ")", 40), {"reindent_aligned": True}),
    "whitespace in parentheses": ("format", nested("(", ")", 60), {"strip_whitespace": True}),
    "comments in parentheses": ("format", nested("(", ")", 60), {"strip_comments": True}),
    "operators in parentheses": ("format", nested("(", ")", 60), {"use_space_around_operators": True}),
}


@pytest.fixture(scope="module")
def observed():
    driver = Path(__file__).with_name("driver.py").read_text()
    command = [os.environ["SUBJECT"], "python", "-c", driver]
    done = subprocess.run(command, input=json.dumps(CALLS), capture_output=True, text=True, check=True)
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", CALLS)
def test_nested_statement_is_handled_in_full_or_refused(observed, name):
    seen = observed["seen"][name]
    if "raised" in seen:
        assert "SQLParseError" in seen["raised"]
    else:
        assert "".join(seen["text"].split()) == "".join(CALLS[name][1].split())


def test_recursion_limit_is_left_alone(observed):
    assert observed["limits"] == []


@pytest.mark.parametrize(("opening", "closing"), [("(", ")"), ("f(", ")"), ("(select ", ")")])
def test_twenty_levels_are_still_parsed_and_formatted(opening, closing):
    sql = nested(opening, closing, 20)
    assert [str(statement) for statement in sqlparse.parse(sql)] == [sql]
    formatted = "".join([sqlparse.format(sql, reindent=True, keyword_case="upper")])
    assert "".join(formatted.split()) == "".join(sql.replace("select", "SELECT").split())


def test_twenty_levels_are_still_grouped():
    token = sqlparse.parse(nested("(", ")", 20))[0].tokens[-1]
    for _ in range(19):
        token = token.tokens[1]
    assert str(token) == "(1)"


def test_many_brackets_side_by_side_or_in_a_string_are_not_nesting():
    sql = "select '" + "(" * 300 + "' from t where a in (" + ", ".join(["(1)"] * 120) + ")"
    assert [str(statement) for statement in sqlparse.parse(sql)] == [sql]


def test_subquery_is_laid_out_as_before():
    formatted = "".join([sqlparse.format("select a from (select b from t) s", reindent=True)])
    assert formatted == "select a\nfrom\n  (select b\n   from t) s"
