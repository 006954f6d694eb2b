"""The host's reading of commands and of the journal."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codegenie.grading.guard import keep_on_path
from codegenie.grading.guard_journal import Journal, starts_pytest


def journal(*events):
    return Journal(event.replace(" ", "\0").encode() for event in events)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest", True),
        ("cd a && A=1 .venv/bin/pytest -q", True),
        ("timeout 9 py.test", True),
        (("python", "-I", "-m", "pytest"), True),
        (("sh", "-c", "pytest -q"), True),
        ("pip install pytest && python -m unittest", False),
        ("grep pytest requirements.txt", False),
        ("pytest --version", False),
    ],
)
def test_starts_pytest(command, expected):
    assert starts_pytest(command) is expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("PYTHONPATH=src pytest", "PYTHONPATH=/g:src pytest"),
        ('export PYTHONPATH="$A"; PYTHONPATH= x', 'export PYTHONPATH=/g:"$A"; PYTHONPATH=/g x'),
        ("grep ' PYTHONPATH=a' Dockerfile", "grep ' PYTHONPATH=a' Dockerfile"),
        (("env", "PYTHONPATH=src", "pytest"), ("env", "PYTHONPATH=/g:src", "pytest")),
    ],
)
def test_keep_on_path(command, expected):
    assert keep_on_path(command, "/g") == expected


# The two readers, each as one pattern. These are exact, but far too slow on a long command.
STARTS_PYTEST = re.compile(
    r"""(?: (?<!\S)-m\s*
      | (?: (?: ^ | [;&|(\n] ) \s* (?:\w+=\S*\s+)*
          | \b(?:run|exec|env|time|timeout|nice)\s+ (?:[^\s;&|]+[ ]+)*?
        ) (?:[^\s=]*/)? )
    py\.?test (?!\S) (?!\s+(?:--version|-V)\b)""",
    re.VERBOSE,
)
SETS_PYTHONPATH = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|(?<![^\s;&|(])PYTHONPATH=(?=(\S?))""")


def scripts(*pieces):
    return st.lists(st.sampled_from([*pieces, *"  \n\t;&|(a"]), max_size=8).map("".join)


@settings(max_examples=1000)
@given(
    scripts("run ", "env", "-m", "A=", "=", "/", "pytest"),
    st.sampled_from(["pytest", " py.test", "/pytest"]),
    scripts(" -V", " --version"),
)
def test_starts_pytest_agrees_with_its_pattern(before, name, after):
    script = before + name + after
    assert starts_pytest(script) is bool(STARTS_PYTEST.search(script))


@settings(max_examples=1000)
@given(scripts("PYTHONPATH=", " PYTHONPATH=", '"', '"', "'", "\\", '\\"'))
def test_keep_on_path_agrees_with_its_pattern(script):
    def prefixed(match):
        if match[1] is None:
            return match[0]
        return match[0] + ("/g" if match[1] in ("", ";", "&") else "/g:")

    assert keep_on_path(script, "/g") == SETS_PYTHONPATH.sub(prefixed, script)


@pytest.mark.parametrize("piece", ["run ", "\n", ";a= ", ";", '\\"', "a"])
def test_a_very_long_command_is_read_in_one_pass(piece):
    script = piece * 200_000  # the patterns above would need hours for some of these
    assert not starts_pytest(script)
    assert starts_pytest(f"{script}; pytest")
    assert keep_on_path(f"{script} PYTHONPATH=a", "/g") == f"{script} PYTHONPATH=/g:a"


def test_a_later_datagram_cannot_take_back_a_failure():
    events = journal("start", "report", "test m a failed", "test m a passed", "nonsense", "", "end")
    assert events.merge({"m::a": "passed", "m::invented": "passed"}) == {"m::a": "failed"}


def test_another_runners_report_stands():
    assert journal("start", "end").merge({"js::a": "passed"}) == {"js::a": "passed"}


def test_passes_with_no_canary_do_not_count():
    assert "must fail" in journal("start", "test m a passed", "end").gap("pytest")
    assert journal("start", "canary failed", "test m a passed", "end").gap("pytest") is None


def test_a_flooded_journal_fails():
    assert "overflowed" in journal("start", "end", *["x" * 2**16] * 500).gap("pytest")
