import contextlib
import textwrap

import pytest
from vouchers.codes import issue
from vouchers.till import Declined

BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"


def test_equal_amounts_are_separate_vouchers(shop):
    codes = [issue(shop.public_key, 500) for _ in range(3)]
    assert [shop.redeem(code) for code in codes] == [500, 500, 500]
    assert shop.total() == 1500


def test_typed_code_is_the_same_voucher(shop):
    code = str(issue(shop.public_key, 700))
    groups = textwrap.wrap(code, 5)
    assert shop.redeem("-".join(groups).lower()) == 700
    for typed in (code, " ".join(groups)):
        with pytest.raises(Declined, match="already spent"):
            shop.redeem(typed)


def test_spare_bit_of_the_last_letter_makes_no_new_voucher(shop):
    code = shop.printed(shop.seal(800))
    assert shop.redeem(code) == 800
    last_letter = BASE32[BASE32.index(code[-1]) + 1]
    with contextlib.suppress(Declined):
        shop.redeem(code[:-1] + last_letter)
    assert shop.total() == 800


def test_printed_vouchers_stay_valid(shop):
    assert shop.redeem(shop.printed(shop.seal(1200))) == 1200
    assert shop.redeem(shop.printed(shop.seal(1200))) == 1200
    assert shop.redeem(shop.printed(shop.seal(35, first_byte=0x8F))) == 35


def test_voucher_that_begins_with_a_zero_byte_is_valid(shop):
    code = shop.printed(shop.seal(1300, first_byte=0))
    assert shop.redeem(code) == 1300
    with pytest.raises(Declined, match="already spent"):
        shop.redeem(code)


def test_existing_ledger_still_counts(shop):
    spent = [shop.seal(900), shop.seal(900, first_byte=0)]
    shop.start_from_old_ledger(spent, 900)
    for sealed in spent:
        with pytest.raises(Declined, match="already spent"):
            shop.redeem(shop.printed(sealed))
    assert shop.redeem(shop.printed(shop.seal(900))) == 900
    assert shop.total() == 2700


def test_mistyped_code_is_declined(shop):
    code = shop.printed(shop.seal(400))
    for mistyped in ("not a code!", "", code[:-8], code[::-1], "7" * 8 + code):
        with pytest.raises(Declined):
            shop.redeem(mistyped)
    assert shop.redeem(code) == 400
    assert shop.total() == 400
