"""Work is counted in lines of Python: the allowance is enough to pass over each name several times."""

import json
import os
import subprocess
from pathlib import Path

import idna
import pytest

STEPS = 400_000
LABELS = {
    "joiners": "\u0628" + "\u200c" * 2000 + "\u0628",
    "arabic digits": "\u0628" + "\u0660" * 2000,
    "persian digits": "\u0628" + "\u06f0" * 2000,
    "middle dots": "\u30fb" * 2000 + "\u6f22",
    "different ideographs": "".join(chr(0x4E00 + number) for number in range(2000)),
}
CALLS = {
    **{f"encode {kind}": ["encode", label + ".example", {}] for kind, label in LABELS.items()},
    **{f"decode {kind}": ["decode", label + ".example", {}] for kind, label in LABELS.items()},
    "encode with uts46": ["encode", "www." + LABELS["persian digits"], {"uts46": True}],
    "decode with uts46": ["decode", "www." + LABELS["middle dots"], {"uts46": True}],
    "encode strictly": ["encode", LABELS["middle dots"], {"strict": True}],
    "encode punycode": ["encode", "xn--" + LABELS["arabic digits"].encode("punycode").decode(), {}],
    "decode punycode": ["decode", "xn--" + LABELS["arabic digits"].encode("punycode").decode(), {}],
    "decode long punycode": ["decode", "xn--tda" + "a" * 50_000, {}],
}
LONGEST = ".".join(["a" * 63, "b" * 63, "c" * 63, "d" * 61])
VALID = {
    "german": ("b\u00fccher.example", "xn--bcher-kva.example"),
    "longest": (LONGEST, LONGEST),
    "longest with a final dot": (LONGEST + ".", LONGEST + "."),
}
VALID_LABELS = {
    "joiner": "\u0628\u200c\u0628",
    "arabic digits": "\u0628" + "\u0660" * 40,
    "persian digits": "\u0628\u06f1\u06f2",
    "middle dot": "\u30a2\u30fb\u30a4",
    "longest label": "\u00fc" * 57,
}
for kind, label in VALID_LABELS.items():
    VALID[kind] = (".".join([label] * 3), ".".join(["xn--" + label.encode("punycode").decode()] * 3))


@pytest.fixture(scope="module")
def outcomes():
    driver = Path(__file__).with_name("driver.txt").read_text()
    asked = json.dumps({"steps": STEPS, "calls": CALLS})
    command = [os.environ["SUBJECT"], "python", "-c", driver]
    return json.loads(subprocess.run(command, input=asked, capture_output=True, text=True, check=True).stdout)


@pytest.mark.parametrize("call", CALLS)
def test_a_name_that_is_far_too_long_is_refused_with_little_work(outcomes, call):
    assert outcomes[call] == "IDNAError"


@pytest.mark.parametrize("kind", VALID)
def test_a_valid_name_converts_both_ways(kind):
    name, encoded = VALID[kind]
    assert b"".join([idna.encode(name)]) == encoded.encode()
    assert "".join([idna.decode(encoded)]) == name


def test_characters_that_uts46_drops_do_not_count():
    name = LONGEST.upper().replace(".", "\u00ad.\u00ad")
    assert b"".join([idna.encode(name, uts46=True)]) == LONGEST.encode()
    assert "".join([idna.decode(name, uts46=True)]) == LONGEST


@pytest.mark.parametrize("name", ["a\u200cb", "\u0628\u0660\u06f0", "a\u30fbb"], ids=ascii)
def test_a_character_out_of_its_context_is_still_refused(name):
    with pytest.raises(idna.IDNAError):
        idna.encode(name)
