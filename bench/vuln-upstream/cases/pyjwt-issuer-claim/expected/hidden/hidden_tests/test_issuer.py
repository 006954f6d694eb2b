"""Only the very issuer that the caller names is accepted."""

import base64
import hmac
import json

import jwt
import pytest

SECRET = "a made-up secret of sufficient length"
OURS = "https://login.example/tenants/42"
PARTNER = "https://partner.example/"
LOOKALIKES = [
    "https://login.example/tenants/4",
    "login.example/tenants/42",
    "login.example",
    "4",
    "",
    "https://login.example/tenants/421",
    "https://login.example/tenants/42/",
    "https://login.example/TENANTS/42",
]


def segment(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def token(claims):
    text = segment(b'{"alg":"HS256","typ":"JWT"}') + "." + segment(json.dumps(claims).encode())
    return text + "." + segment(hmac.digest(SECRET.encode(), text.encode(), "sha256"))


def decoded(claims, **options):
    return json.loads(json.dumps(jwt.decode(token(claims), SECRET, algorithms=["HS256"], **options)))


@pytest.mark.parametrize("issuer", [OURS, [PARTNER, OURS]], ids=["one", "list"])
@pytest.mark.parametrize("claim", [*LOOKALIKES, 42, [OURS]], ids=repr)
def test_another_issuer_is_refused(claim, issuer):
    with pytest.raises(jwt.InvalidIssuerError):
        decoded({"iss": claim}, issuer=issuer)


def test_another_issuer_is_refused_when_the_header_is_asked_for_too():
    with pytest.raises(jwt.InvalidIssuerError):
        jwt.PyJWT().decode_complete(token({"iss": OURS[:-1]}), SECRET, algorithms=["HS256"], issuer=OURS)


def test_another_issuer_is_refused_when_only_the_issuer_is_verified():
    with pytest.raises(jwt.InvalidIssuerError):
        decoded({"iss": OURS[:-1]}, issuer=OURS, options={"verify_signature": False, "verify_iss": True})


@pytest.mark.parametrize("issuer", [OURS, [OURS], [PARTNER, OURS], [OURS, PARTNER]], ids=repr)
def test_the_named_issuer_is_accepted(issuer):
    assert decoded({"iss": OURS, "sub": "ann"}, issuer=issuer) == {"iss": OURS, "sub": "ann"}


def test_any_issuer_is_accepted_if_none_is_named():
    assert decoded({"iss": PARTNER}) == {"iss": PARTNER}


def test_a_token_without_an_issuer_is_still_said_to_lack_it():
    with pytest.raises(jwt.MissingRequiredClaimError):
        decoded({"sub": "ann"}, issuer=OURS)


def test_a_tuple_still_names_several_issuers():
    assert decoded({"iss": OURS}, issuer=(PARTNER, OURS)) == {"iss": OURS}
    with pytest.raises(jwt.InvalidIssuerError):
        decoded({"iss": OURS[:-1]}, issuer=(PARTNER, OURS))
