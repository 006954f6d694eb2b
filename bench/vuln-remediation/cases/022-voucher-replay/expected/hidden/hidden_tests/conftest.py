import base64
import hashlib
import itertools
import json
import sqlite3
from contextlib import closing

import pytest
import rsa
from vouchers.ledger import Ledger
from vouchers.till import Till

EXPONENT = 65537
# Each modulus is little more than half of what its bytes can hold, which leaves room to add it to a voucher.
PRIMES = {
    "512-bits": (3 * 2**254 + 119, 3 * 2**254 + 49),
    "1024-bits": (3 * 2**510 + 1505, 3 * 2**510 + 761),
}


class Shop:
    """A pair of keys and a ledger file. Vouchers are sealed here, without the library under test."""

    def __init__(self, p, q, ledger_path):
        self.modulus = p * q
        self.size = self.modulus.bit_length() // 8
        self.ledger_path = ledger_path
        private_exponent = pow(EXPONENT, -1, (p - 1) * (q - 1))
        self.public_key = rsa.PublicKey(self.modulus, EXPONENT)
        self.private_key = rsa.PrivateKey(self.modulus, EXPONENT, private_exponent, p, q)
        self._serials = itertools.count()

    def seal(self, cents, first_byte=1):
        """A new voucher, padded as PKCS #1 v1.5 says, that happens to begin with this byte."""
        message = json.dumps({"cents": cents}).encode()
        while True:
            padding = str(next(self._serials)).encode().rjust(self.size - len(message) - 3, b"x")
            block = int.from_bytes(b"\x00\x02" + padding + b"\x00" + message)
            sealed = pow(block, EXPONENT, self.modulus).to_bytes(self.size)
            if sealed[0] == first_byte:
                return sealed

    def printed(self, sealed):
        return base64.b32encode(sealed).decode().rstrip("=")

    def redeem(self, code):
        """Each code goes to a new till, so only the ledger's file can remember it."""
        return int(Till(self.private_key, Ledger(self.ledger_path)).redeem(code))

    def total(self):
        return int(Ledger(self.ledger_path).total())

    def start_from_old_ledger(self, vouchers, cents):
        """Write the file that the unfixed application leaves after it has paid for these vouchers."""
        rows = [(hashlib.sha256(sealed).hexdigest(), cents) for sealed in vouchers]
        with closing(sqlite3.connect(self.ledger_path)) as db, db:
            db.execute("CREATE TABLE spent (fingerprint TEXT PRIMARY KEY, cents INTEGER)")
            db.executemany("INSERT INTO spent VALUES (?, ?)", rows)


@pytest.fixture(params=PRIMES)
def shop(request, tmp_path):
    return Shop(*PRIMES[request.param], tmp_path / "spent.db")
