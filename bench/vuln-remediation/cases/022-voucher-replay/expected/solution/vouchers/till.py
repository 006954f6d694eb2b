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
            # The ledger knows a voucher by its bytes, and rsa also opens other forms of the same number.
            if len(sealed) != rsa.common.byte_size(self._key.n) or int.from_bytes(sealed) >= self._key.n:
                raise ValueError("not the form in which vouchers are issued")
            cents = json.loads(rsa.decrypt(sealed, self._key))["cents"]
        except (ValueError, rsa.DecryptionError):
            raise Declined("not one of our vouchers") from None
        if not self._ledger.spend(sealed, cents):
            raise Declined("already spent")
        return cents
