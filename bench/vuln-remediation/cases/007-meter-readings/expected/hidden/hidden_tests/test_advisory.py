import pytest

# Python's strip() removes each of these, though HTTP allows only the space and the tab.
CONTROL_CHARACTERS = ["0b", "0c", "1c", "1d", "1e", "1f"]
HIGH_BYTES = ["85", "a0"]
PLACES = {
    "before": b"Transfer-Encoding: %schunked",
    "after": b"Transfer-Encoding: chunked%s",
    "among-spaces": b"transfer-encoding: \t%s Chunked",
    "in-a-list": b"Transfer-Encoding: ,%schunked",
    "folded": b"Transfer-Encoding:\r\n %schunked",
}


def assert_not_read_as_chunked(service, code):
    assert service.upload(f"honest-{code}", b"Transfer-Encoding: chunked") == [42]
    for place, header in PLACES.items():
        assert service.upload(f"{place}-{code}", header % bytes.fromhex(code)) == [], place


@pytest.mark.parametrize("code", CONTROL_CHARACTERS)
def test_control_characters_do_not_pass_for_whitespace(service, code):
    assert_not_read_as_chunked(service, code)


@pytest.mark.parametrize("code", HIGH_BYTES)
def test_high_bytes_do_not_pass_for_whitespace(service, code):
    assert_not_read_as_chunked(service, code)
