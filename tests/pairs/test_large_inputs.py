"""Inputs within the limits on which quadratic work would hold the host for a long time."""

from pathlib import Path

import pytest

from codegenie.pairs.catalog import ListedPair, PairInvalid
from codegenie.pairs.functions import MAX_NAME_LENGTH, MAX_NAME_PARTS, definitions, split_name
from codegenie.pairs.harvest.excerpt import excerpt, without_tells
from codegenie.pairs.harvest.locate import locate
from codegenie.pairs.harvest.redact import MAX_STRING_LENGTH, redact
from codegenie.pairs.models import Pair, Recipe
from codegenie.pairs.provenance import _TRAILER
from codegenie.pairs.syntax import parse
from tests.pairs.support import pair, sides


def labels(source):
    return [function.label for function in definitions("a.js", parse("a.js", source.encode()))]


def test_deeply_nested_callbacks_are_read():
    assert labels("function f() {" + "g(() => " * 5000 + "0" + ")" * 5000 + "}") == ["f"]


def test_a_function_whose_name_is_past_the_limits_is_not_found():
    assert len(labels("function f() {" * 5000 + "}" * 5000)) == MAX_NAME_PARTS
    longest = "f" * MAX_NAME_LENGTH
    assert labels(f"function {longest}() {{ function g() {{}} }} function {longest}f() {{}}") == [longest]


@pytest.mark.parametrize(
    "limit, value, name, source",
    [
        ("MAX_PARSE_MEMORY_BYTES", 200 * 2**20, "A.java", "a<" * 6000),
        ("MAX_PARSE_CPU_S", 1, "a.cpp", 'a<(b[ "x{ /*' * 20_000),
    ],
    ids=["memory", "time"],
)
def test_a_file_that_is_too_costly_to_parse_is_refused(limit, value, name, source, monkeypatch, tmp_path):
    monkeypatch.setattr(f"codegenie.pairs.syntax.{limit}", value)
    assert sides(tmp_path / "sound", name=name, vulnerable="class A { int a; };\n" * 1000)
    with pytest.raises(PairInvalid, match=f"pair one: the vulnerable side's {name} cannot be parsed within"):
        sides(tmp_path / "broken", name=name, vulnerable=source)


def test_a_name_full_of_angle_brackets_is_split():
    name = "<" * 100_000 + ">" * 100_000 + "f"
    assert split_name(name) == (name,)


def test_a_block_with_many_comments_loses_them():
    source = b"def f():\n" + b"    x = 1\n    # note\n" * 8000
    assert without_tells("a.py", source) == b"def f():\n" + b"    x = 1\n\n" * 8000


def test_a_long_chain_of_calls_is_kept_whole():
    chain = b"".join(b"void f%d() { f%d(); }\n" % (number, number + 1) for number in range(8000))
    assert excerpt("a.c", chain + b"void unused() {}\n", [range(1, 2)]) == chain


def test_a_diff_that_would_take_too_long_asks_for_a_function(monkeypatch):
    monkeypatch.setattr("codegenie.pairs.harvest.locate.MAX_DIFF_STEPS", 10_000)
    lines = [b"x%d\n" % (number % 101) for number in range(2000)]
    sources = {"vulnerable": b"".join(lines), "fixed": b"".join(reversed(lines))}
    listed = ListedPair(Pair.model_validate(pair()), Path("recipes.toml"))
    recipe = Recipe(repo=".", vulnerable="a", fixed="b", path="a.py")
    with pytest.raises(PairInvalid, match=r"(?s)too repetitive to compare.*`function` or `lines`"):
        locate(listed, recipe, sources)


@pytest.mark.parametrize(
    "line",
    [b"password" + b" " * 300_000, b'"' + b'\\"' * 500_000, b'"' + b'\\"' * 500_000 + b'"'],
    ids=["blanks", "an open string", "a long string"],
)
def test_a_secret_is_found_after_a_long_line(line):
    assert redact(line + b'\npassword = "hunter22"') == line + b'\npassword = "xxxxxxxx"'


def test_only_a_string_within_the_limit_is_stepped_over():
    inner = b"password = 'hunter22'"
    assert b"hunter22" in redact(b'"' + inner.ljust(MAX_STRING_LENGTH) + b'"')
    assert b"hunter22" not in redact(b'"' + inner.ljust(MAX_STRING_LENGTH + 1) + b'"')


@pytest.mark.parametrize("filler", [" ", "cline"])
def test_a_long_trailer_is_read(filler):
    assert not _TRAILER.search("Co-authored-by:" + filler * 100_000 + "!")
