"""The tokens are made here, with a made-up key. The large ones hold a JSON object and trailing spaces."""

import base64
import hashlib
import json
import os
import subprocess
import zlib
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

MIB = 2**20
KEY = bytes(range(16))
SMALL = b'{"sub":"ann"}'
ROWS = b"".join(b'{"batch":%d,"state":"delivered"},' % number * 100 for number in range(1150))
EXPORT = b'{"rows":[' + ROWS + b"{}]}"
NOISE = b'{"noise":"' + base64.b64encode(hashlib.shake_128(b"noise").digest(MIB)) + b'"}'


def segment(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def deflated(content, mib_of_spaces=0):
    packer = zlib.compressobj(wbits=-15)
    start = packer.compress(content) + packer.flush(zlib.Z_FULL_FLUSH)
    spaces = packer.compress(b" " * MIB) + packer.flush(zlib.Z_FULL_FLUSH) if mib_of_spaces else b""
    return start + spaces * mib_of_spaces + packer.flush()


def parts(data, compressed=True):
    header = {"alg": "dir", "enc": "A128GCM", **({"zip": "DEF"} if compressed else {})}
    protected, iv = segment(json.dumps(header).encode()), hashlib.sha256(data).digest()[:12]
    sealed = AESGCM(KEY).encrypt(iv, data, protected.encode())
    ciphertext, tag = segment(sealed[:-16]), segment(sealed[-16:])
    return {"protected": protected, "iv": segment(iv), "ciphertext": ciphertext, "tag": tag}


def compact(data, compressed=True):
    return "{protected}..{iv}.{ciphertext}.{tag}".format(**parts(data, compressed))


def with_recipients(data):
    return json.dumps({**parts(data), "recipients": [{}]})


TOO_LARGE = {
    "compact": ["jwe", compact(deflated(SMALL, 240))],
    "json": ["key set", with_recipients(deflated(SMALL, 101))],
    "jwt, less tightly packed": ["jwt", compact(deflated(NOISE, 100))],
}
USUAL = {
    "small": (SMALL, ["jwe", compact(deflated(SMALL))]),
    "export": (EXPORT, ["jwe", compact(deflated(EXPORT))]),
    "export as json": (EXPORT, ["key set", with_recipients(deflated(EXPORT))]),
    "small jwt": (SMALL, ["jwt", compact(deflated(SMALL))]),
    "not compressed": (NOISE, ["jwe", compact(NOISE, compressed=False)]),
}


@pytest.fixture(scope="module")
def seen():
    tokens = {**TOO_LARGE, **{name: token for name, (_, token) in USUAL.items()}}
    tokens["cut short"] = ["jwe", compact(deflated(EXPORT)[:2000])]
    command = [os.environ["SUBJECT"], "python", "-c", Path(__file__).with_name("driver.txt").read_text()]
    asked = json.dumps({"key": segment(KEY), "tokens": tokens})
    return json.loads(subprocess.run(command, input=asked, capture_output=True, text=True, check=True).stdout)


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_token_that_would_yield_too_much_is_refused(seen, name):
    assert "InvalidJWEData" in seen[name]["errors"]


def test_it_is_refused_before_it_is_unpacked_in_full(seen):
    # This leaves room for three copies of the most that a token may yield.
    assert seen["compact"]["peak"] < 400 * MIB


@pytest.mark.parametrize("name", USUAL)
def test_usual_content_arrives_intact(seen, name):
    assert seen[name]["sha256"] == hashlib.sha256(USUAL[name][0]).hexdigest()


def test_compressed_data_that_is_cut_short_is_still_refused(seen):
    assert "InvalidJWEData" in seen["cut short"]["errors"]
