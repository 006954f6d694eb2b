import jwt
import pytest
from signon.provider import Provider, SignInError
from signon.users import sign_in

TENANTS = "https://id.example.com/tenants"
SECRET = "example-secret-for-the-wiki-audience"


def test_tenant_whose_name_begins_ours_cannot_sign_in():
    provider = Provider(f"{TENANTS}/acme-eu", "wiki", SECRET)
    token = jwt.encode({"iss": f"{TENANTS}/acme", "aud": "wiki", "sub": "u1", "exp": 2**33}, SECRET)
    with pytest.raises(SignInError):
        sign_in(provider, token)
