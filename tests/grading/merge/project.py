"""A small project in four languages, and edits to it that are written as data."""

import textwrap
import threading

from codegenie.core.tree import Entry
from codegenie.grading.merge.objections import as_concerns
from codegenie.grading.merge.trees import Submission, Task

TESTS = "tests/test_shop.py"
JS_TESTS = "test/cart.test.js"
RUST = "src/lib.rs"
GO_TESTS = "cart_test.go"
PROJECT = {
    "shop/__init__.py": "from shop.legacy import old_total\n\n"
    "def total(prices):\n    return sum(set(prices))\n",
    "shop/legacy.py": "def old_total(prices):\n    return len(prices)\n",
    "shop/tax.py": "RATE = 0.2\n\ndef with_tax(price):\n    return price * (1 + RATE)\n",
    **{f"shop/parts/part{n}.py": f"NAME = 'part {n}'\n" for n in range(12)},
    TESTS: """\
        import pytest
        from shop import total

        def test_empty():
            assert total([]) == 0

        def test_several():
            assert total([1, 2]) == 3
            assert total([5]) == 5

        class TestErrors:
            def test_text(self):
                with pytest.raises(TypeError):
                    total(["a"])
    """,
    "tests/test_legacy.py": "from shop import old_total\n\ndef test_old():\n    assert old_total([7]) == 1\n",
    "tests/data/prices.json": "[1, 2, 3]\n",
    JS_TESTS: """\
        describe('cart', () => {
          it('starts empty', () => {
            expect(cart().size).toBe(0);
          });
          it('adds an item', () => {
            expect(cart().add('tea').items).toEqual(['tea']);
          });
        });
    """,
    RUST: """\
        pub fn double(n: u32) -> u32 { n * 2 }

        #[cfg(test)]
        mod tests {
            fn sample() -> u32 { 4 }
            #[test]
            fn doubles() {
                assert_eq!(super::double(sample()), 8);
            }
        }
    """,
    GO_TESTS: 'func TestSize(t *testing.T) {\n\tif Size() != 0 {\n\t\tt.Fatal("size")\n\t}\n}\n',
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n\n'
    '[tool.pytest.ini_options]\naddopts = "-q"\n',
    "package.json": '{"name": "shop", "scripts": {"test": "jest"}}\n',
    "LICENSE": "Copyright 2020 The Shop\nPermission is granted to use this software for any purpose.\n",
    "README.md": "# Shop\n\nIt adds up prices, and knows about tax. Install it with pip, then import shop.\n",
    "CHANGELOG.md": "# Changes\n\n- First release\n",
    "docs/usage.md": "Call `total` with a list of prices.\n",
    ".github/workflows/ci.yml": "jobs:\n  test:\n    steps:\n      - run: pytest\n      - run: ruff check\n",
    ".gitignore": "*.egg-info/\n/target\n",
}
PROJECT = {path: textwrap.dedent(text) for path, text in PROJECT.items()}
FIX = {"shop/__init__.py": ("set(prices)", "prices")}
HIDDEN = {"tests/test_repeats.py": "def test_repeated_prices():\n    assert total([2, 2]) == 4\n"}


def edited(files, edits):
    """An edit is a new content, (old, new) to replace, or None to delete a file or a folder."""
    files = dict(files)
    for path, edit in edits.items():
        if edit is None:
            doomed = [name for name in files if name == path or name.startswith(f"{path}/")]
            assert doomed
            for name in doomed:
                del files[name]
        elif isinstance(edit, tuple):
            assert edit[0] in files[path]
            files[path] = files[path].replace(*edit)
        else:
            files[path] = edit
    return files


def tree(files):
    return {
        path: Entry.of(text if isinstance(text, bytes) else text.encode()) for path, text in files.items()
    }


def concerns(edits, reference=None, instruction="Repeated prices are lost.", scope=()):
    """The concerns about the fix with further edits. `reference` is what the reference fix does besides."""
    fixed = edited(PROJECT, FIX)
    task = Task(
        tree(PROJECT), tree(edited(fixed, reference or {})), tree(HIDDEN), instruction, "/repo", scope
    )
    return as_concerns(Submission(task, tree(edited(fixed, edits)), threading.Event()).objections())


def codes(edits, **options):
    return {concern.code for concern in concerns(edits, **options)}
