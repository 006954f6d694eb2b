"""The interface that hidden tests need, and doubts about an instruction."""

import pytest

from codegenie.benches.drafts import BenchDraft, CaseDraft, tree_of
from codegenie.benches.fairness.edits import Edits
from codegenie.benches.fairness.needs import with_interface
from codegenie.benches.fairness.screen import required_interface
from codegenie.benches.writer import write_bench
from codegenie.core.case import CommandCheck

OLD = "class Cart:\n    def add(self, item):\n        raise KeyError('no room is left')\n"
CLEAR = "Adding an item to a full cart should be refused politely."


def needs(new, test, description=CLEAR, old=OLD, path="shop.py", test_path="test_shop.py"):
    edits = Edits(tree_of({path: old}), tree_of({f"solution/{path}": new, f"hidden/{test_path}": test}))
    return required_interface(edits, description)


def stated(*arguments, **more):
    return [need.statement for need in needs(*arguments, **more)]


@pytest.mark.parametrize(
    ("new", "test", "statement"),
    [
        (
            OLD + "def total(cart: Cart, tax=0): ...",
            "from shop import total",
            "`def total(cart, tax=0)` in `shop.py`.",
        ),
        (
            OLD + "    def clear(self): ...",
            "cart.clear()",
            "`def clear(self)` in the class `Cart` of `shop.py`.",
        ),
        (OLD + "class Full(KeyError): ...", "shop.Full", "`class Full(KeyError)` in `shop.py`."),
        (OLD + "LIMIT = 3", "mock.patch('shop.LIMIT')", "The name `LIMIT` in `shop.py`."),
        (
            OLD + "        self.size = 1",
            "cart.size",
            "The attribute `size` in the class `Cart` of `shop.py`.",
        ),
        (
            OLD.replace("item)", "item, count=1)"),
            "cart.add('tea', 2)",
            "`def add(self, item, count=1)` in the class `Cart` of `shop.py`.",
        ),
        (
            OLD.replace("'no room is left'", "f'{item} does not fit in here'"),
            "raises(KeyError, match=r'tea does not fit\\b')",
            "A message with the exact text `{…} does not fit in here`.",
        ),
        (
            OLD.replace("'no room is left'", "'%s is too heavy' % item"),
            "assert 'heavy' in str(error)",
            "A message with the exact text `{…} is too heavy`.",
        ),
        (OLD + "MODES = ['by-weight']", "cart.add('by-weight')", "The exact text `by-weight`."),
        (
            OLD + "        raise OverflowError",
            "raises(OverflowError)",
            "It raises or warns with `OverflowError`.",
        ),
    ],
)
def test_what_only_the_fix_has_and_a_test_needs_is_stated(new, test, statement):
    assert stated(new, test) == [statement]


@pytest.mark.parametrize(
    ("new", "test"),
    [
        (OLD + "def _helper(): ...", "cart.add('tea')"),
        (OLD + "def total(): ...", "total = 3\nassert total"),
        (OLD + "        log('the cart is now full')", "cart.add('a cup of tea')"),
        (OLD + "        '''Put some tea in the cart.'''", "cart.add('some tea in the cart')"),
        (OLD + "        print('no room is left')", "raises(KeyError, match='no room is left')"),
        (OLD + "def broken(:", "shop.broken"),
    ],
)
def test_nothing_else_of_the_fix_is_given_away(new, test):
    assert stated(new, test) == []


def test_a_text_that_the_description_gives_is_not_repeated():
    new = OLD.replace("no room is left", "the cart is full")
    assert stated(new, "match('the cart is full')", 'It should say "the cart\nis full".') == []


def test_names_and_texts_in_other_languages():
    old = "pub fn add() {}\n"
    new = (
        old + 'pub fn total(cart: &Cart) -> u32 {\n    let sum = 1;\n    panic!("far too heavy: {sum}")\n}\n'
    )
    test = '#[test]\n#[should_panic(expected = "too heavy")]\nfn works() { let sum = total(cart()); }\n'
    assert stated(new, test, old=old + "// cart Cart\n", path="src/lib.rs", test_path="tests/a.rs") == [
        "`pub fn total(cart: &Cart) -> u32` in `src/lib.rs`.",
        "A message with the exact text `far too heavy: {…}`.",
    ]


NEW = OLD + "def total(cart):\n    return math.fsum(cart)\n"
TEST = "from shop import total\n"
INTERFACE = needs(NEW, TEST)


def bench_with(tmp_path, instruction, **metadata):
    files = tree_of(
        {"input/shop.py": OLD, "expected/solution/shop.py": NEW, "expected/hidden/test_a.py": TEST}
    )
    check = CommandCheck(name="a", kind="command", command="true")
    draft = CaseDraft(
        case_id="a",
        instruction=instruction,
        files=files,
        commit_sha="0" * 40,
        metadata=metadata,
        checks=[check],
    )
    write_bench(tmp_path / "bench", BenchDraft(name="b", readme="B."), [draft])


@pytest.mark.parametrize(
    ("instruction", "doubt"),
    [
        (with_interface(CLEAR, INTERFACE), None),
        (CLEAR, "need what it does not state: `def total(cart)`"),
        (
            with_interface("Fix the cart (fixes #12), see https://example.invalid/a", INTERFACE),
            "in only 4 words",
        ),
        (with_interface(f"{CLEAR} Sum with math.fsum.", INTERFACE), "since it says 'math.fsum'"),
        (with_interface(f"{CLEAR} Do it by checking first.", INTERFACE), "since it says 'by checking'"),
    ],
)
def test_lint_lists_a_doubtful_instruction(cli, tmp_path, instruction, doubt):
    bench_with(tmp_path, instruction)
    result = cli("lint")
    problems = [line["problem"] for line in result.lines if line.get("rule") == "fairness"]
    assert result.code == 0
    assert [doubt in problem for problem in problems] == [True] * bool(doubt)


def test_a_person_can_settle_a_doubt(cli, tmp_path):
    bench_with(tmp_path, "Fix it.", reviewed=True)
    assert "fairness" not in cli("lint").stdout


def test_the_review_page_shows_all_three_as_text(cli, tmp_path):
    bench_with(tmp_path, "Fix <script>alert(1)</script>")
    assert cli("case", "review").code == 0
    page = (tmp_path / "review.html").read_text()
    assert "<script" not in page and "Fix &lt;script&gt;" in page
    assert "+from shop import total" in page and "+    return math.fsum(cart)" in page and "too-short" in page
