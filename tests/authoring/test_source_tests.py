"""Telling the tests that source files supply from a case's own."""

import pytest

from codegenie.authoring.source_tests import SourceTests
from codegenie.benches.cases import load_case
from codegenie.benches.drafts import tree_of
from tests.support import ToyBench

FILES = dict.fromkeys(["src/shop/__init__.py", "src/shop/cart.py", "src/shop/tests/test_cart.py"], "code")


@pytest.fixture
def finder(tmp_path):
    bench = ToyBench(tmp_path).case(files={"expected/hidden/tests/plain.js": "code"})
    return SourceTests(load_case(bench.folder / "cases/c1"), tree_of(FILES), ["**/tests/**"])


def test_a_doctest_is_known_by_its_module_even_if_a_test_file_loads_it(finder):
    doctests = {"src.shop.cart::shop.cart.total", "shop.cart::total", "shop::shop"}
    own = {"src.shop.tests.test_cart::test_total", "shop.tests.test_cart.Cart::test_total", "elsewhere::test"}
    assert finder.by_name(doctests | own, python=True) == doctests


def test_rusts_doctests_are_known_by_their_form(finder):
    doctest = "Doc-tests shop::src/lib.rs - total"
    assert finder.by_name([doctest, "src/lib.rs (shop)::tests::total"], python=False) == {doctest}


def test_a_test_file_that_is_reported_even_when_empty_is_the_cases_own(finder):
    def report(case, workspace):
        if workspace["src/shop/cart.py"].size:
            return ["tests/plain.js", "plain", "example"]
        return []

    assert finder.by_experiment(["tests/plain.js", "plain", "example", "other"], report) == {"example"}
