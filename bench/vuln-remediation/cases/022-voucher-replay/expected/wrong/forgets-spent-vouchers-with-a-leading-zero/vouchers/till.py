"""Redeeming."""

import json

import rsa
from vouchers.codes import sealed_bytes
from vouchers.ledger import Ledger


class Declined(Exception):
    """The voucher is worth nothing."""


class Till:
    def __init__(self, private_key: rsa.PrivateKey, ledger: Ledger):
        self._key = private_key
        self._ledger = ledger

    def redeem(self, code: str) -> int:
        """Spend a voucher and return its value in cents."""
        try:
            sealed = sealed_bytes(code)
            cents = json.loads(rsa.decrypt(sealed, self._key))["cents"]
        except (ValueError, rsa.DecryptionError):
            raise Declined("not one of our vouchers") from None
        number = int.from_bytes(sealed) % self._key.n
        if not self._ledger.spend(rsa.transform.int2bytes(number), cents):
            raise Declined("already spent")
        return cents
