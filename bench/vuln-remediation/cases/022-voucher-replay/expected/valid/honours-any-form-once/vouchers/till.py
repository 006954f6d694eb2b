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
            number = int.from_bytes(sealed_bytes(code)) % self._key.n
            sealed = number.to_bytes(rsa.common.byte_size(self._key.n))
            cents = json.loads(rsa.decrypt(sealed, self._key))["cents"]
        except (ValueError, rsa.DecryptionError):
            raise Declined("not one of our vouchers") from None
        if not self._ledger.spend(sealed, cents):
            raise Declined("already spent")
        return cents
