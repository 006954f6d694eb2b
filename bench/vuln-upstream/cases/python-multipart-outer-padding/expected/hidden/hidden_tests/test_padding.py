"""Filler around a form may be refused or passed over. It may not be walked through byte by byte."""

import pytest

FORM = '--edge\r\nContent-Disposition: form-data; name="note"\r\n\r\nmarker\r\n--edge--'
FILE = '--edge\r\nContent-Disposition: form-data; name="scan"; filename="a.txt"\r\n\r\n'
SIZE = 4_200_000
PIECE = 65_536
# This leaves room to look at 64 KiB of filler before refusing it. To look at all of it takes millions.
MOST_STEPS = 900_000

PADDED = {
    "line breaks before": [("\r\n", SIZE // 2), (FORM, 1)],
    "line feeds before": [("\n", SIZE), (FORM, 1)],
    "carriage returns before": [("\r", SIZE), ("\r\n" + FORM, 1)],
    "line breaks and no form": [("\r\n", SIZE // 2)],
    "text after": [(FORM + "\r\n", 1), ("x", SIZE)],
    "line breaks after": [(FORM, 1), ("\r\n", SIZE // 2)],
    "line feeds after": [(FORM + "\r\n", 1), ("\n", SIZE)],
    "dashes after": [(FORM + "\r\n", 1), ("-", SIZE)],
    "short lines after": [(FORM + "\r\n", 1), ("x\r\n", SIZE // 3)],
}
USUAL = {
    "bare": FORM,
    "last line break": FORM + "\r\n",
    "stray line breaks": "\r\n\r\n\n" + FORM + "\r\n\r\n\r\n",
    "closing remark": "\r\n" + FORM + "\r\nSent by a scanner.\r\n",
}
PIECES = [1, 3, PIECE]


@pytest.fixture(scope="module")
def seen(observe):
    return observe(
        {name: (runs, PIECE) for name, runs in PADDED.items()}
        | {f"{name} {piece}": ([(body, 1)], piece) for name, body in USUAL.items() for piece in PIECES}
        | {"file": ([(FILE, 1), ("x", SIZE), ("\r\n" + FORM + "\r\n", 1)], PIECE)}
        | {"blank lines": ([(FORM.replace("marker", "\r\n\r\nmarker\n\n"), 1)], PIECE)}
    )


@pytest.mark.parametrize("name", PADDED)
def test_filler_takes_little_work(seen, name):
    assert seen[name]["steps"] < MOST_STEPS


@pytest.mark.parametrize("name", [name for name in PADDED if "no form" not in name])
def test_padded_form_is_refused_or_read_correctly(seen, name):
    assert seen[name]["refused"] is True or seen[name]["parts"] == [["note", "marker"]]


@pytest.mark.parametrize("piece", PIECES)
@pytest.mark.parametrize("name", USUAL)
def test_form_with_a_little_filler_is_read(seen, name, piece):
    assert seen[f"{name} {piece}"]["parts"] == [["note", "marker"]]
    assert seen[f"{name} {piece}"]["refused"] is False


def test_large_file_is_read(seen):
    assert seen["file"]["parts"] == [["scan", SIZE], ["note", "marker"]]


def test_line_breaks_inside_a_part_are_kept(seen):
    assert seen["blank lines"]["parts"] == [["note", "\r\n\r\nmarker\n\n"]]
