import jwt
import pytest
from signon.provider import Provider, SignInError
from signon.users import sign_in

ISSUER = "https://id.example.com/tenants/acme-eu"
SECRET = "example-secret-for-the-wiki-audience"
CLAIMS = {"iss": ISSUER, "aud": "wiki", "sub": "u1", "exp": 2**33}


@pytest.fixture
def user_of():
    """Signs in with a valid token, changed as asked. Gives the id and the role, or None if it is refused."""
    provider = Provider(ISSUER, "wiki", SECRET)

    def user_of(*, secret=SECRET, algorithm="HS256", without=None, **changes):
        claims = {name: value for name, value in (CLAIMS | changes).items() if name != without}
        token = jwt.encode(claims, secret, algorithm)
        try:
            user = sign_in(provider, token)
        except SignInError:
            return None
        return str(user.id), str(user.role)

    return user_of
