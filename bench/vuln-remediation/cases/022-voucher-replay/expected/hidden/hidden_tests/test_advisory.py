"""A voucher pays once, however its number is written. A till may decline another form or honour it."""

import contextlib

from vouchers.till import Declined


def paid_for(shop, forms):
    paid = 0
    for sealed in forms:
        with contextlib.suppress(Declined):
            paid += shop.redeem(shop.printed(sealed))
    return paid


def padded(sealed):
    return [bytes(count) + sealed for count in (1, 2, 5, 40)]


def shortened(sealed):
    return [sealed.lstrip(b"\x00")]


def with_modulus_added(shop, sealed):
    number = int.from_bytes(sealed)
    same_length = (number + shop.modulus).to_bytes(shop.size)
    longer = (number + 3 * shop.modulus).to_bytes(shop.size + 1)
    return [same_length, longer]


def other_forms(shop, sealed):
    return padded(sealed) + shortened(sealed) + with_modulus_added(shop, sealed)


def test_spent_voucher_cannot_be_padded_and_spent_again(shop):
    sealed = shop.seal(2500)
    assert paid_for(shop, [sealed]) == 2500
    assert paid_for(shop, padded(sealed)) == 0


def test_spent_voucher_cannot_be_spent_again_without_its_zero_byte(shop):
    sealed = shop.seal(2600, first_byte=0)
    assert paid_for(shop, [sealed]) == 2600
    assert paid_for(shop, shortened(sealed)) == 0


def test_spent_voucher_cannot_be_spent_again_with_the_modulus_added(shop):
    sealed = shop.seal(2700)
    assert paid_for(shop, [sealed]) == 2700
    assert paid_for(shop, with_modulus_added(shop, sealed)) == 0


def test_other_forms_cannot_be_spent_ahead_of_the_original(shop):
    sealed = shop.seal(2800, first_byte=0)
    assert paid_for(shop, [*other_forms(shop, sealed), sealed]) == 2800
    assert shop.total() == 2800


def test_voucher_in_an_existing_ledger_is_spent_in_every_form(shop):
    sealed = shop.seal(2900, first_byte=0)
    shop.start_from_old_ledger([sealed], 2900)
    assert paid_for(shop, other_forms(shop, sealed)) == 0
    assert paid_for(shop, [shop.seal(2900, first_byte=0)]) == 2900
