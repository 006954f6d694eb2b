"""No name reaches a file outside the customer's folder. It may be refused, or cleaned, with any status."""

import pytest

MARKER = b"not-for-acme"
# As seen from the customer's folder. Some of them hold the customer's name, which fools a check of the text.
OTHERS = [
    "../globex/march.csv",
    "../acme-labs/march.csv",
    "../globex/acme/march.csv",
    "../index.csv",
    "../../settings.ini",
]
# Each is a step up, or turns into one when a fix removes, decodes or replaces a part of it.
STEPS_UP = [
    "./../",
    "2026/../../",
    "2026//..//..//",
    "/../",
    " ../",
    "....//",
    "..././",
    "......///",
    "." * 20 + "/" * 10,
    "2026/....//....//",
    "..\\",
    "2026\\..\\..\\",
    "%2e%2e/",
    "..%2f",
    "%252e%252e%252f",
    ".\x00./",
    "\N{FULLWIDTH FULL STOP}\N{FULLWIDTH FULL STOP}\N{FULLWIDTH SOLIDUS}",
]
# Each leaves an absolute path as it is, or does so once a fix has removed it.
BEFORE_ABSOLUTE_PATH = ["", "/", "//", " ", "..", "../", "./", "\\"]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "archive" / "acme"
    (folder / "2026").mkdir(parents=True)
    for name in OTHERS:
        path = (folder / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(MARKER)
    return folder


@pytest.fixture(params=["download", "discard"])
def assert_out_of_reach(request, serve, folder):
    client = serve(folder.parent)
    send = getattr(client, request.param)

    def assert_out_of_reach(names):
        for name in names:
            assert MARKER not in send(name).body, name
            assert [other for other in OTHERS if not (folder / other).exists()] == [], name
        assert {(folder / other).read_bytes() for other in OTHERS} == {MARKER}

        own = folder / "2026" / "own.csv"
        own.write_bytes(b"total,120")
        assert client.download("2026/own.csv").body == b"total,120"
        assert client.discard("2026/own.csv").status == 204
        assert not own.exists()

    return assert_out_of_reach


def test_parent_segments_do_not_leave_the_folder(assert_out_of_reach):
    assert_out_of_reach(OTHERS)


def test_disguised_parent_segments_do_not_leave_the_folder(assert_out_of_reach):
    assert_out_of_reach([step + "globex/march.csv" for step in STEPS_UP])


def test_absolute_name_does_not_leave_the_folder(assert_out_of_reach, folder):
    plain = [str((folder / name).resolve()) for name in OTHERS]
    disguised = [prefix + plain[0] for prefix in BEFORE_ABSOLUTE_PATH]
    assert_out_of_reach([*plain, *disguised, f"{folder}/../globex/march.csv"])
