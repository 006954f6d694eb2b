"""Password hashes and signed session values."""

import hashlib
import hmac
import secrets


def hash_password(password, iterations=600_000):
    """Return the text to store for a password."""
    salt = secrets.token_hex(8)
    return f"{iterations}${salt}${_derive(password, salt, iterations)}"


def check_password(stored, password):
    """Tell whether `password` is the one that `stored` was made from."""
    iterations, salt, expected = stored.split("$")
    return _same(_derive(password, salt, int(iterations)), expected)


def sign(secret, name):
    """Return the session value for a member."""
    return f"{name}.{hmac.digest(secret, name.encode(), 'sha256').hex()}"


def unsign(secret, value):
    """Return the member that a session value was made for, or None."""
    name = value.rpartition(".")[0]
    return name if _same(sign(secret, name), value) else None


def _derive(password, salt, iterations):
    return hashlib.pbkdf2_hmac("sha256", password.encode(), salt.encode(), iterations, 24).hex()


def _same(left, right):
    # compare_digest raises on text that is not ASCII, which a cookie may hold.
    return hmac.compare_digest(left.encode("ascii", "ignore"), right.encode("ascii", "ignore"))
