"""Ed25519 signatures on chain heads. Keys are the PEM files of openssl, or those of ssh-keygen."""

from pathlib import Path

from codegenie.core.errors import CodegenieError
from codegenie.core.files import read_text

_CONTEXT = b"codegenie record "  # so that a signature made for anything else is no use here
_HOW = "Make a pair with `ssh-keygen -t ed25519 -N '' -f KEY`: KEY signs, and KEY.pub verifies."


class SigningKey:
    """A private key, read from a file."""

    def __init__(self, path: Path) -> None:
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives import serialization as formats
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        text = _read(path)
        key: object
        try:
            if b"OPENSSH" in text:
                key = formats.load_ssh_private_key(text, None)
            else:
                key = formats.load_pem_private_key(text, None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise CodegenieError(f"{path} is not an Ed25519 private key without a passphrase.", _HOW)
        self._key = key
        self.public = key.public_key().public_bytes_raw().hex()

    def sign(self, head: str) -> str:
        """Return the signature of a chain head, in hex."""
        return self._key.sign(_CONTEXT + head.encode()).hex()


def read_public_key(path: Path) -> str:
    """Read a public key, in the form that records hold."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization as formats
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    text = _read(path)
    key: object
    try:
        if text.startswith(b"ssh-"):
            key = formats.load_ssh_public_key(text)
        else:
            key = formats.load_pem_public_key(text)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise CodegenieError(f"{path} is not an Ed25519 public key.", _HOW)
    return key.public_bytes_raw().hex()


def is_signature(public: str, signature: str, head: str) -> bool:
    """Whether that key signed that head."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        raw = bytes.fromhex(signature)
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public))
        key.verify(raw, _CONTEXT + head.encode())
    except (InvalidSignature, ValueError):
        return False
    return raw.hex() == signature


def _read(path: Path) -> bytes:
    if not path.is_file():
        raise CodegenieError(f"The key file {path} does not exist.", _HOW)
    return read_text(path, CodegenieError).encode()
