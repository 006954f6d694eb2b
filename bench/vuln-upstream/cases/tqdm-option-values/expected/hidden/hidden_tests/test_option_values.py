"""A value may be refused or taken as it is. It may not set the planted marker."""

import json
import os
import subprocess
from pathlib import Path

import pytest

LINES = "a\nb\nc\n"
OPTIONS = ["desc", "unit", "ncols", "mininterval", "total", "ascii", "unit-scale", "delim"]
CODE = {
    "double quotes": '" + str(PLANTED.append(1) or 1) + "',
    "single quotes": "' + str(PLANTED.append(1) or 1) + '",
    "a closed bracket": '1") and PLANTED.append(1) or ("1',
    "a backslash first": '\\t" + str(PLANTED.append(1) or 1)[:0] + "',
    "a backslash before the quote": '\\" + str(PLANTED.append(1))) #',
    "no quotes": "PLANTED.append(1) or 1",
}
TITLES = ["Copying files", "Größe 50%", 'the "big" one', "it's here", 'a" + "b']
DELIMITERS = {",": ",", "\\0": "\0", "\\t": "\t", "\\n": "\n", "\\x1e": "\x1e"}
NUMBERS = {
    "a whole total": (["--total", "10", "--bar-format", "{n}/{total}"], "3/10"),
    "a fractional total": (["--total=7.5", "--bar-format", "{n}/{total}"], "3/7.5"),
    "a start": (["--initial", "4", "--mininterval", "0.5", "--bar-format", "{n}"], "7"),
    "a width": (["--ncols", "6", "--total", "6", "--ascii", ".#", "--bar-format", "{bar}"], "###..."),
    "a switch": (["--unit-scale", "True", "--total", "2000", "--bar-format", "{total_fmt}"], "2.00k"),
    "a factor": (["--unit-scale", "5", "--total", "4", "--bar-format", "{n}/{total}"], "15/20"),
}
INPUTS = {f"{option} {name}": [[f"--{option}", CODE[name]], LINES] for option in OPTIONS for name in CODE}
INPUTS |= {title: [["--desc", title, "--bar-format", "{desc}|{n}"], LINES] for title in TITLES}
INPUTS |= {name: [arguments, LINES] for name, (arguments, _) in NUMBERS.items()}
INPUTS |= {
    typed: [["--delim", typed, "--bar-format", "{n}"], f"a{meant}" * 4] for typed, meant in DELIMITERS.items()
}
INPUTS |= {f"bad {option}": [[f"--{option}", "many"], LINES] for option in ["ncols", "mininterval", "total"]}


@pytest.fixture(scope="module")
def seen():
    driver = Path(__file__).with_name("driver.py").read_text()
    command = [os.environ["SUBJECT"], "python", "-c", driver]
    done = subprocess.run(command, input=json.dumps(INPUTS), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("option", OPTIONS)
def test_value_is_not_run_as_code(seen, option):
    assert {name: seen[f"{option} {name}"]["marker"] for name in CODE} == {name: [] for name in CODE}


@pytest.mark.parametrize("title", TITLES)
def test_title_is_shown_as_it_was_typed(seen, title):
    assert seen[title] == {"marker": [], "error": None, "out": LINES, "bar": f"{title}|3"}


@pytest.mark.parametrize("name", NUMBERS)
def test_numbers_and_switches_keep_their_meaning(seen, name):
    assert seen[name] == {"marker": [], "error": None, "out": LINES, "bar": NUMBERS[name][1]}


@pytest.mark.parametrize("typed", DELIMITERS)
def test_delimiter_may_be_a_character_or_an_escape(seen, typed):
    assert seen[typed] == {"marker": [], "error": None, "out": f"a{DELIMITERS[typed]}" * 4, "bar": "4"}


@pytest.mark.parametrize("option", ["ncols", "mininterval", "total"])
def test_word_in_place_of_a_number_is_still_refused(seen, option):
    assert seen[f"bad {option}"]["error"] == "TqdmTypeError"
