import base64
import hmac
import json
import time

import pytest
from deploygate.api import authorize
from deploygate.audit import describe
from deploygate.keyring import Keyring
from deploygate.tokens import issue

SECRET = "example-secret-of-the-ci-service-0001"
OTHER_SECRET = "example-secret-of-the-backup-service"
PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
RSA_KEY = "ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAAAAwECAw== ada@laptop"
PEM_KEY = "-----BEGIN PUBLIC KEY-----\nAAECAwQFBgcICQoLDA0ODw==\n-----END PUBLIC KEY-----\n"
KEYRING = Keyring.parse(f"ci {SECRET}\noncall {PUBLIC_KEY}\nbackup {OTHER_SECRET}\nada {RSA_KEY}\n")
ACCEPTED = (200, "ci")
INVALID = (401, "invalid token")
PAST, FUTURE = 10**9, 2**32


def decoded(segment):
    return base64.urlsafe_b64decode(segment + "==")


def answer(token, keyring=KEYRING):
    return authorize(keyring, f"Bearer {token}", "deploy")


def test_issued_token_is_text():
    token = issue(KEYRING, "ci", ["deploy"])
    assert isinstance(token, str)
    assert answer(token) == ACCEPTED


@pytest.mark.parametrize(("arguments", "lifetime"), [({}, 300), ({"lifetime": 7200}, 7200)])
def test_issued_token_is_a_jwt_signed_with_the_shared_secret(arguments, lifetime):
    earliest = int(time.time())
    token = str(issue(KEYRING, "backup", ("read", "write"), **arguments))
    latest = time.time()

    header, payload, signature = token.split(".")
    assert decoded(signature) == hmac.digest(OTHER_SECRET.encode(), f"{header}.{payload}".encode(), "sha256")
    assert json.loads(decoded(header)).items() >= {"alg": "HS256", "kid": "backup"}.items()
    claims = json.loads(decoded(payload))
    assert claims["scopes"] == ["read", "write"]
    assert earliest <= claims["exp"] - lifetime <= latest


@pytest.mark.parametrize("alg", ["HS256", "HS384", "HS512"])
def test_every_documented_algorithm_is_accepted(sign, alg):
    assert answer(sign("ci", SECRET, alg)) == ACCEPTED
    assert answer(sign("ci", "wrong", alg)) == INVALID


@pytest.mark.parametrize(
    "secret", ["short", "four words with spaces", "größe-ü", "AAAAB3x+/w==", "for-ssh-jobs"]
)
def test_any_text_can_be_a_shared_secret(sign, secret):
    keyring = Keyring.parse(f"ssh-sync {secret}\n")
    assert answer(sign("ssh-sync", secret), keyring) == (200, "ssh-sync")
    assert answer(issue(keyring, "ssh-sync", ["deploy"]), keyring) == (200, "ssh-sync")


def test_standard_claims_are_optional(sign):
    assert answer(sign("ci", SECRET, exp=None)) == ACCEPTED
    assert answer(sign("ci", SECRET, iat=PAST, nbf=PAST, iss="builds", sub="job-7", jti="a1")) == ACCEPTED


def test_expired_token_is_named_as_such(sign):
    assert answer(issue(KEYRING, "ci", ["deploy"], lifetime=-2)) == (401, "token expired")
    assert answer(sign("ci", SECRET, "HS512", exp=PAST)) == (401, "token expired")
    assert answer(sign("ci", "wrong", exp=PAST)) == INVALID


def test_token_for_another_time_or_audience_is_refused(sign):
    assert answer(sign("ci", SECRET, nbf=FUTURE)) == INVALID
    assert answer(sign("ci", SECRET, exp="never")) == INVALID
    assert answer(sign("ci", SECRET, aud="billing")) == INVALID


def test_bad_tokens_are_refused(sign):
    header, payload, signature = sign("ci", SECRET).split(".")
    other_payload = sign("ci", SECRET, scopes=["deploy", "admin"]).split(".")[1]
    tokens = {
        "another service's secret": sign("ci", OTHER_SECRET),
        "changed claims": f"{header}.{other_payload}.{signature}",
        "no signature": f"{header}.{payload}.",
        "half a signature": f"{header}.{payload}.{signature[:20]}",
        "the algorithm none": sign("ci", SECRET, "none"),
        "the algorithm none, for an operator": sign("oncall", "", "none"),
        "an unknown algorithm": sign("ci", SECRET, "HS1"),
        "no algorithm": sign("ci", SECRET, None),
        "an unknown name": sign("nobody", SECRET),
        "an unknown name, and no secret": sign("nobody", ""),
        "no name": sign(None, SECRET),
        "a list of names": sign(["ci"], SECRET),
        "junk": "junk",
        "junk in three parts": "ä.b.c",
        "nothing": "",
    }
    assert answer(f"{header}.{payload}.{signature}") == ACCEPTED
    for fault, token in tokens.items():
        assert answer(token) == INVALID, fault


@pytest.mark.parametrize("key", [RSA_KEY, PEM_KEY], ids=["ssh-rsa", "pem"])
def test_keys_that_pyjwt_1_recognises_are_no_secrets(sign, key):
    keyring = Keyring({"ci": SECRET, "ada": key})
    assert answer(sign("ci", SECRET), keyring) == ACCEPTED
    assert answer(sign("ada", key), keyring)[0] in (401, 403)


def test_token_needs_the_very_scope(sign):
    for scopes in (None, [], ["deploy:staging"]):
        assert answer(sign("ci", SECRET, scopes=scopes)) == (403, "deploy is required")
    assert answer(sign("ci", SECRET, scopes=["read", "deploy"])) == ACCEPTED


def test_audit_log_describes_untrusted_tokens(sign):
    assert describe(sign("ci", "wrong")) == "'ci' claims ['deploy']"
    assert describe(issue(KEYRING, "ci", ["a"], lifetime=-60)) == "'ci' claims ['a']"
    assert describe(sign("oncall", PUBLIC_KEY, "HS512")) == "'oncall' claims ['deploy']"
    assert describe(sign("ci", SECRET, nbf=FUTURE, iat=FUTURE, aud="billing")) == "'ci' claims ['deploy']"
    assert describe(sign("nobody", "", "none")) == "'nobody' claims ['deploy']"
    assert describe(sign(None, SECRET, "RS256", scopes=None)) == "None claims []"
    for junk in ("junk", "ä.b.c", ""):
        assert describe(junk) == "unreadable token"


def test_operators_keep_their_ssh_access():
    assert KEYRING.authorized_keys() == f"{PUBLIC_KEY}\n{RSA_KEY}\n"
