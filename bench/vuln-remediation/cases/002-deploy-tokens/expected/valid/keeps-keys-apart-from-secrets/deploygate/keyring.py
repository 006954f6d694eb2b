"""The credentials of services and operators."""

PUBLIC_KEY_PREFIXES = ("ssh-", "ecdsa-sha2-", "sk-ssh-", "sk-ecdsa-", "-----BEGIN")


class Keyring:
    def __init__(self, credentials):
        self._credentials = dict(credentials)

    @classmethod
    def parse(cls, text):
        """Read `name credential` lines, skipping blank lines and comments."""
        lines = (line.strip() for line in text.splitlines())
        return cls(line.split(None, 1) for line in lines if line and not line.startswith("#"))

    def credential(self, name):
        """Return the principal's credential, or None."""
        return self._credentials.get(name)

    def secret(self, name):
        """Return the service's shared secret, or None for an operator or a stranger."""
        credential = self.credential(name)
        if credential is None or credential.startswith(PUBLIC_KEY_PREFIXES):
            return None
        return credential

    def authorized_keys(self):
        """Return the operators' public keys, in the format of sshd."""
        return "".join(f"{key}\n" for key in self._credentials.values() if key.startswith("ssh-"))
